#pragma once

#include <functional>
#include <vector>

namespace crosstile {

/// Fills in the residuals, always equally many and no fewer than the parameters.
using Residuals =
    std::function<void(const std::vector<double>& parameters, std::vector<double>& residuals)>;

/// The parameters near `start` with the least sum of squares, by Levenberg and Marquardt's method.
std::vector<double> least_squares(const Residuals& residuals, std::vector<double> start);

/// The variances of the values that `derived` makes of fitted parameters, to first order, if each
/// residual has a variance of 1.
std::vector<double> variances_of(const Residuals& derived, const Residuals& residuals,
                                 const std::vector<double>& fitted);

}  // namespace crosstile
