#pragma once

#include "sim/config/curve/response.h"

namespace crosstile {

struct ResponseFit {
    Response response;
    NoiseMix mix;
    double read_noise = 0;  ///< Standard deviations, in levels.
    double step_noise = 0;
    /// Standard errors of the response's steps, within each fitted form and between the forms.
    std::array<double, Response::nodes> step_errors{};
    double score = 0;  ///< The deviance and a price for each parameter; lower is better.
};

/// A stiff fit has at most two terms and only fresh read noise, so it cannot follow stray readings.
enum class Stiffness { stiff, supple };

/// Fits smooth responses of rising complexity to rising ramps whose levels span about 1, and
/// averages them by how well the readings support each.
ResponseFit fit_response(const std::vector<Readings>& ramps, Stiffness stiffness);

}  // namespace crosstile
