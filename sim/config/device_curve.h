#pragma once

#include <filesystem>

#include "models/analog/parameters.h"

namespace crosstile {

struct CurveFit {
    DeviceParameters
        device;             ///< Piecewise, from -1 to 1 over the measured range, without variation.
    double residual = 0.0;  ///< RMS, as a share of that range.
};

/// Fits a measured pulse response: a CSV of pulse number and conductance, with at least one sweep
/// each way. Throws InputError.
CurveFit fit_device_curve(const std::filesystem::path& file);

}  // namespace crosstile
