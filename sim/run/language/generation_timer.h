#pragma once

#include "sim/run/language/token_phase.h"

namespace crosstile {

/// Times a language model's prefill and then its decoding. The run's batch counts its sequences.
class GenerationTimer {
public:
    /// Adds the runner's passes. Its graph must have tokens.
    explicit GenerationTimer(Runner& runner);

    /// The prefill's, if there is one.
    Runner::Pass& first_pass() { return prefill_ != nullptr ? *prefill_ : *decoding_; }

    /// Without rates, a phase takes the profile's or the config's.
    RunReport run(const Routing& routing, const BlockRates* prefill_rates = nullptr,
                  const BlockRates* decoding_rates = nullptr);
    /// For a trial, of which no collector hears.
    Bill bill(const Routing& routing);

private:
    struct Phases {
        PhaseResult prefill;
        PhaseResult decoding;
        Account whole;
    };

    Phases time(const Routing& routing, const BlockRates* prefill_rates,
                const BlockRates* decoding_rates, bool is_aside);

    Runner& runner_;
    const TokenModel& model_;
    Runner::Pass* prefill_ = nullptr;
    Runner::Pass* decoding_ = nullptr;
};

/// The timing mode of run_timing and time_mapping, for a graph with tokens.
RunReport time_generation(Runner& runner);
Bill bill_generation(Runner& runner);

}  // namespace crosstile
