#pragma once

#include "sim/report/run_report.h"
#include "sim/values/functional_setup.h"
#include "sim/values/program_values.h"

// What a functional run's report says beside its costs and scores.

namespace crosstile {

/// Each layer's error against the ideal, and its calibrated range.
void add_layer_measures(RunReport& report, const Target& target, NetworkState& state,
                        const std::vector<ProgramValues::Error>& errors);

/// Which values were made up, and which work is outside the totals.
void add_value_notes(RunReport& report, const Config& config, const NetworkState& state,
                     const FunctionalSetup& setup, Task task);

/// Says what became of the ranges and scales that came with `--weights`.
void add_saved_range_notes(RunReport& report, const Target& target);

}  // namespace crosstile
