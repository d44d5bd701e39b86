#pragma once

#include "sim/config/config.h"
#include "sim/network/graph/graph.h"
#include "sim/run/prepare/workload_options.h"

namespace crosstile {

/// The workload with its weights, its loss and the config's per-layer settings, after the passes.
Graph prepare_graph(const WorkloadOptions& options, const Config& config, Task task);

std::string list_passes();

}  // namespace crosstile
