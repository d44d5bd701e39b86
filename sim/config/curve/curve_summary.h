#pragma once

#include <string>
#include <vector>

namespace crosstile {

/// A ramp beside the fitted device's response to the same pulses, in the files' unit.
struct ReplayedRamp {
    bool is_down = false;
    std::vector<double> pulses;  ///< Since the ramp began.
    std::vector<double> measured;
    std::vector<double> fitted;
};

/// How well a device fits the curve that it came from.
struct CurveSummary {
    double residual = 0;    ///< RMS, as a share of the range.
    double read_noise = 0;  ///< The same.
    double step_noise = 0;  ///< As a share of the step.
    double lowest = 0;      ///< The conductances at the weights -1 and 1, in the files' unit.
    double highest = 0;
    std::vector<std::string> files;
    std::vector<ReplayedRamp> ramps;  ///< Thinned, for a picture.
    std::vector<std::string> warnings;
};

}  // namespace crosstile
