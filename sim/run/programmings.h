#pragma once

#include "sim/run/runner.h"

namespace crosstile {

/// Tests the network as the tiles now hold it, outside the totals. Each `pass` has noise of its
/// own.
using TestPass = std::function<Score(std::int64_t pass)>;

/// Moves the tiles to `seconds` after programming. The point has no score yet.
DriftPoint age_tiles(Runner& runner, double seconds);

/// Lets weights that were trained on the chip drift, and tests them at each of `drift.times`.
void add_drift_after_training(RunReport& report, Runner& runner, const TestPass& test);

/// The report holds the first of `count` programmings. This makes and tests the others, and turns
/// the report's scores into means and standard deviations.
void add_programmings(RunReport& report, Runner& runner, std::int64_t count, const TestPass& test);

}  // namespace crosstile
