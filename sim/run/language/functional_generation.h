#pragma once

#include "sim/run/functional_run.h"

namespace crosstile {

/// run_functional for a graph with tokens: it computes all values, and then times the run with the
/// routing and the rates that they gave. The test data's one input has the prompts, as
/// [sequences, positions]; without it they are random. The one output is the logits.
FunctionalResult run_functional_generation(const Graph& graph, const Config& config,
                                           const RunOptions& options, const FunctionalSetup& setup,
                                           const RunHooks& hooks);

}  // namespace crosstile
