#pragma once

#include "sim/config/curve/curve_summary.h"
#include "sim/config/curve/measurement.h"

namespace crosstile {

struct FittedSteps {
    /// As shares of the range, evenly from its bottom to its top.
    std::vector<double> up;
    std::vector<double> down;
    CurveSummary summary;
};

FittedSteps fit_steps(Measurement measurement);

}  // namespace crosstile
