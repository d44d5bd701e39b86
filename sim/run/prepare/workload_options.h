#pragma once

#include <string>
#include <vector>

namespace crosstile {

/// What decides a workload's graph, beside the config and the task.
struct WorkloadOptions {
    std::string workload;
    std::string weights;
    std::vector<std::string> dimensions;
    std::vector<std::string> skipped_passes;
    bool skips_all_passes = false;
    std::string dump_passes;
    std::vector<std::string> inputs;  ///< The shapes of these files size symbolic axes.
    bool keeps_cache = false;         ///< In place of an ONNX model's past and present tensors.
};

}  // namespace crosstile
