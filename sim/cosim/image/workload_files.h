#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace crosstile {

inline constexpr std::size_t most_image_bytes = std::size_t{1} << 31U;

/// A workload that needs nothing outside these files. All names are relative.
struct WorkloadFiles {
    std::map<std::string, std::string> contents;
    std::string workload;
    std::string weights;  ///< A folder; empty for none.
};

/// The existing files that a YAML workload names, as it spells them. Other formats give none.
std::vector<std::string> files_named_by(const std::filesystem::path& workload);

/// The workload, the arrays or external data that it names, and a folder of saved weights.
WorkloadFiles gather_files(const std::filesystem::path& workload,
                           const std::filesystem::path& weights);

}  // namespace crosstile
