#pragma once

#include "sim/run/language/token_phase.h"

namespace crosstile {

/// A long decoding is timed by sketches, from which the time of each further token follows. Its
/// counts and dynamic energy are still those of every token, sent through the units in bulk.
PhaseResult time_decoding(const TokenPhase& phase);

}  // namespace crosstile
