#pragma once

#include "sim/cli/arguments.h"
#include "sim/config/config.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// Makes the folders, and refuses a path that cannot be written, so that no long run ends on one.
void prepare_outputs(const Arguments& arguments);

/// Refuses a run in which a file that it writes is one of `inputs`, another output or a folder.
/// Only a checkpoint and saved weights may replace the ones that the run starts from.
void check_output_files(const Arguments& arguments, const Config& config, const Graph& graph,
                        Task task, const std::vector<std::filesystem::path>& inputs);

/// Where --output puts the network's result of this number.
std::filesystem::path result_file(const Arguments& arguments, std::size_t index);

}  // namespace crosstile
