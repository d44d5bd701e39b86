#pragma once

#include <filesystem>
#include <map>

#include "sim/graph/graph.h"

namespace crosstile {

struct ImportOptions {
    std::map<std::string, std::int64_t> dimensions;  ///< Values for an ONNX model's symbolic axes.
};

/// Reads a network. Every fault is an InputError.
Graph load_workload(const std::filesystem::path& file, const ImportOptions& options = {});

Graph load_yaml_workload(const std::filesystem::path& file);

}  // namespace crosstile
