#pragma once

#include "sim/io/datasets/samples.h"
#include "sim/io/npy.h"
#include "sim/io/output_folder.h"
#include "sim/run/timing_run.h"

namespace crosstile {

/// The data of a functional run, and the files that it keeps. An empty path means none.
struct FunctionalSetup {
    std::optional<Split> training;
    std::optional<Split> test;  ///< What inference runs on.
    bool shuffles = true;
    bool keeps_outputs = false;
    bool measures_errors = false;
    OutputFolder* save_weights = nullptr;  ///< The caller commits it.
    std::filesystem::path save_profile;
    std::filesystem::path checkpoint;
    std::optional<std::int64_t> checkpoint_every;
    std::filesystem::path resume;
};

struct FunctionalResult {
    RunReport report;
    std::vector<FloatArray> outputs;  ///< For each of the network's, on the test data.
};

/// Sends values through the machine. It elaborates, so a process can call it only once.
FunctionalResult run_functional(const Graph& graph, const Config& config, const RunOptions& options,
                                const FunctionalSetup& setup, const RunHooks& hooks = {});

}  // namespace crosstile
