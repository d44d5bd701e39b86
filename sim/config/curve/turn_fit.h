#pragma once

#include "sim/config/curve/response_fit.h"

namespace crosstile {

using Fits = std::array<ResponseFit, 2>;  // up, then down with its levels mirrored

/// With the first reading after each turn replaced by where the ramp before ended, which is known
/// far better than any one reading.
std::vector<Ramp> joined_at_turns(std::vector<Ramp> ramps, const Fits& fits);

/// Fits both directions, and moves each turn to where they explain the readings best, since the
/// highest reading of a noisy ramp is seldom its last.
Fits fit_with_turns(std::vector<Ramp>& ramps);

}  // namespace crosstile
