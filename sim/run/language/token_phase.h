#pragma once

#include "sim/run/runner.h"

namespace crosstile {

struct PhaseResult {
    Account account;
    std::int64_t simulated_tokens = 0;
    std::int64_t extrapolated_steps = 0;
    std::int64_t long_burst = 0;  ///< In tokens, if the prefill was simulated in such bursts.
    Seconds burst_lag;            ///< What they added, and was taken off.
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

/// Runs a prefill or a decoding, whole or as a sketch: a few of its units, evenly spaced up to the
/// last. A unit is a block of one prompt, or a pass of all sequences.
class TokenPhase {
public:
    struct Run {
        PhaseResult result;
        std::vector<double> step_ends;  ///< In seconds, after the time of the start.
    };

    explicit TokenPhase(const PhaseSetup& setup);

    [[nodiscard]] const PhaseSetup& setup() const { return setup_; }
    [[nodiscard]] const TokenModel& model() const { return model_; }
    [[nodiscard]] std::int64_t units() const { return units_; }
    [[nodiscard]] bool allows_shortcut() const;
    [[nodiscard]] TokenWork work_of(std::int64_t units) const;
    /// No collector hears of a run that is aside. A `burst` above 1 lengthens the bursts to so many
    /// tokens, and joins as many rounds' small moves to the cache.
    [[nodiscard]] Run run(std::int64_t units, bool is_aside = false, std::int64_t burst = 1) const;

private:
    void add_unit(std::int64_t unit, std::vector<Round>& rounds) const;

    const PhaseSetup& setup_;
    const TokenModel& model_;
    std::int64_t sequences_;
    std::int64_t units_;
};

}  // namespace crosstile
