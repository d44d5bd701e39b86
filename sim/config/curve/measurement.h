#pragma once

#include <filesystem>

#include "sim/config/curve/ramp.h"

namespace crosstile {

/// A device's ramps, at least one each way.
struct Measurement {
    std::vector<std::filesystem::path> files;
    std::vector<Ramp> ramps;  ///< The lowest reading has level 0, and the highest 1.
    double lowest = 0;        ///< In the files' unit.
    double range = 1;
    std::size_t glitches = 0;  ///< Readings that were left out.
};

/// Throws InputError.
Measurement read_measurement(const std::vector<std::filesystem::path>& files);

}  // namespace crosstile
