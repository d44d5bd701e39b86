#pragma once

#include "sim/cli/arguments.h"
#include "sim/config/config.h"
#include "sim/graph/graph.h"

namespace crosstile {

/// The workload with its weights, its loss and the config's per-layer settings, after the passes.
Graph prepare_graph(const Arguments& arguments, const Config& config, Task task);

std::string list_passes();

}  // namespace crosstile
