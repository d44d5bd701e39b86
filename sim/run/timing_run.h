#pragma once

#include "sim/run/runner.h"

namespace crosstile {

/// Sends shapes through the machine. It elaborates, so a process can call it only once.
RunReport run_timing(const Graph& graph, const Config& config, const RunOptions& options,
                     const RunHooks& hooks = {});

/// The same run without a report, which is quicker.
Bill time_mapping(const Graph& graph, const Config& config, const RunOptions& options,
                  const RunHooks& hooks);

}  // namespace crosstile
