#pragma once

#include "sim/run/language/token_phase.h"

namespace crosstile {

/// A prompt fills a deep pipeline and never settles, so every token of it is simulated. Where that
/// would take too long, the tokens go in long bursts. Each layer then lags the one before it by a
/// burst; a short sketch, run with and without those bursts, measures the lag, which is taken off.
PhaseResult time_prefill(const TokenPhase& phase);

}  // namespace crosstile
