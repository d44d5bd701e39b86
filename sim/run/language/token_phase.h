#pragma once

#include "sim/run/runner.h"

namespace crosstile {

struct PhaseResult {
    Account account;
    std::int64_t simulated_tokens = 0;
    std::int64_t extrapolated_steps = 0;
    std::int64_t cache_read_bytes = 0;
    std::int64_t cache_written_bytes = 0;
};

struct PhaseSetup {
    Runner& runner;
    Runner::Pass& pass;
    const Routing& routing;
    const BlockRates* rates = nullptr;
    bool is_prefill = false;
    bool is_aside = false;
    /// Called with the share of the phase that is done.
    std::function<void(double share)> on_progress;
};

/// Times a prefill or a decoding. A long one is timed by sketches: runs of a few evenly spaced
/// positions, from which the time of each further token follows. Its counts and dynamic energy are
/// still those of every token, sent through the units in bulk.
PhaseResult time_phase(const PhaseSetup& setup);

}  // namespace crosstile
