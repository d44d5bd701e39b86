#pragma once

#include "sim/config/curve/ramp.h"

namespace crosstile {

/// Removes single readings that lie far from both neighbours. Returns how many.
std::size_t drop_glitches(Readings& readings);

/// Gives less weight to readings at the levels where the read noise is larger.
void weigh_by_noise(std::vector<Ramp>& ramps);

/// Cuts readings where the pulses change direction. Levels span about 1. With `is_keen`, any
/// reversal that stands out from the read noise counts; otherwise only one that step noise cannot
/// explain either. Nothing if the level never moves.
std::vector<Ramp> split_at_turns(const Readings& readings, bool is_keen);

/// Moves each turn to the end of the plateau that follows it. Returns whether any moved far.
bool delay_turns(std::vector<Ramp>& ramps);

}  // namespace crosstile
