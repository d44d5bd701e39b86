#pragma once

#include <functional>

#include "sim/run/simulation.h"

namespace crosstile {

/// What a caller may attach to a run.
struct RunHooks {
    std::vector<Collector*> collectors;
    std::function<void(double share)> on_progress;
    /// Measured rates for a block, in place of the config's.
    std::function<AssumedRates(const Target& target, std::size_t matrix, std::size_t block)> rates;
};

/// Sends shapes through the machine. It elaborates, so a process can call it only once.
RunReport run_timing(const Graph& graph, const Config& config, const RunOptions& options, const RunHooks& hooks = {});

}  // namespace crosstile
