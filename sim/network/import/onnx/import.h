#pragma once

#include <filesystem>
#include <map>

#include "sim/io/run_options.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

struct ImportOptions {
    Task task = Task::inference;
    std::map<std::string, std::int64_t> dimensions;  ///< Values for an ONNX model's symbolic axes.
    std::vector<std::string> input_files;  ///< Their shapes give the axes that have no value yet.
    bool keeps_cache = false;  ///< A decoding step's mask and position are those of its past.
};

/// Constants and shape arithmetic are folded as they are read, since later shapes depend on them.
Graph load_onnx_workload(const std::filesystem::path& file, const ImportOptions& options);

}  // namespace crosstile
