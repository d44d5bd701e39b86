#pragma once

#include <filesystem>

#include "models/analog/parameters.h"
#include "sim/config/curve/curve_summary.h"

namespace crosstile {

struct CurveFit : CurveSummary {
    DeviceParameters device;  ///< Piecewise, from -1 to 1, and the same in every cell.
};

/// Fits a measured pulse response. `names` is a file in `folder`, or several with commas between
/// them. Throws InputError.
CurveFit fit_device_curve(const std::string& names, const std::filesystem::path& folder = {});

}  // namespace crosstile
