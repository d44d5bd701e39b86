#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace crosstile {

/// While it lives, it gathers the files that this thread's readers open or will open.
class InputList {
public:
    InputList();
    ~InputList();
    InputList(const InputList&) = delete;
    InputList& operator=(const InputList&) = delete;

    /// Every reader calls this, so that a sweep can hash a run's files and send them to workers.
    static void note(const std::filesystem::path& file);

    [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
    /// A line for each file that exists, in the order of first use.
    [[nodiscard]] std::string text() const;

private:
    std::vector<std::filesystem::path> files_;
    InputList* outer_;
};

}  // namespace crosstile
