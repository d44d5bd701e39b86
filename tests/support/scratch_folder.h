#pragma once

#include <filesystem>
#include <string>

namespace crosstile::test {

/// A temporary folder that is removed with its contents.
class ScratchFolder {
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Writes a file in the folder and returns its path.
    std::filesystem::path write(const std::string& name, const std::string& contents) const;

private:
    std::filesystem::path path_;
};

/// A file of the checkout, such as "configs/ideal.yaml".
inline std::filesystem::path source_file(const std::string& name) {
    return std::filesystem::path(CROSSTILE_SOURCE_DIR) / name;
}

}  // namespace crosstile::test
