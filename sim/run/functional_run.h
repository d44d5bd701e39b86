#pragma once

#include "sim/io/npy.h"
#include "sim/run/runner.h"
#include "sim/values/functional_setup.h"

namespace crosstile {

struct FunctionalResult {
    RunReport report;
    std::vector<FloatArray> outputs;  ///< For each of the network's, on the test data.
};

/// Sends values through the machine. It elaborates, so a process can call it only once.
FunctionalResult run_functional(const Graph& graph, const Config& config, const RunOptions& options,
                                const FunctionalSetup& setup, const RunHooks& hooks = {});

}  // namespace crosstile
