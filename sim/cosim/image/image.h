#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "sim/run/prepare/prepare_graph.h"

// A compiled network: the workload with every file that it names, and the compiler's settings.
// The chip that loads it repeats the passes and the mapping, which are deterministic, so an image
// serves every config that can run it. docs/cosimulation.md gives the layout.

namespace crosstile {

struct ImageSettings {
    WorkloadOptions workload;
    Task task = Task::inference;
    std::int64_t batch = 1;
    std::uint64_t seed = 0;
};

/// `graph` is what prepare_graph made of those settings. Throws InputError unless it fits.
std::string make_image(const ImageSettings& settings, const Graph& graph, const Config& config);

inline constexpr std::int64_t image_header_bytes = 24;

/// The size of the whole, from the header. Throws InputError.
std::int64_t image_size(std::string_view header);

/// An image's files, in a temporary folder that goes with it.
class UnpackedImage {
public:
    /// Throws InputError.
    explicit UnpackedImage(std::string_view image);

    /// Its paths lead into that folder.
    [[nodiscard]] const ImageSettings& settings() const { return settings_; }
    /// For messages, in which the folder would mean nothing.
    [[nodiscard]] std::string without_folder(std::string text) const;

private:
    struct TemporaryFolder {
        TemporaryFolder();
        ~TemporaryFolder();
        TemporaryFolder(const TemporaryFolder&) = delete;
        TemporaryFolder& operator=(const TemporaryFolder&) = delete;

        std::filesystem::path path;
    };

    void unpack(std::string_view contents);
    [[nodiscard]] std::filesystem::path inside(const std::string& name) const;

    TemporaryFolder folder_;
    ImageSettings settings_;
};

}  // namespace crosstile
