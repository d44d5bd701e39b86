#pragma once

#include "models/analog/inference_device.h"

namespace crosstile {

/// How far phase-change cells have come at one time.
struct PhaseChangeAge {
    PhaseChangeAge(const DeviceParameters& device, const DeviceFigures& figures,
                   std::optional<double> seconds) {
        if (seconds) {
            const double age = *seconds + figures.t_0;
            const double octaves = std::log((age + figures.t_read) / (2 * figures.t_read));
            drift = static_cast<float>(device.drift_scale * std::log(age / figures.t_0));
            reading =
                static_cast<float>(device.read_noise_scale * std::sqrt(std::max(octaves, 0.0)));
        }
    }

    float drift = 0;    ///< A conductance has fallen by exp(−ν × this).
    float reading = 0;  ///< Multiplies a cell's 1/f noise.
};

}  // namespace crosstile
