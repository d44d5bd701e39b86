#pragma once

#include <cstddef>
#include <vector>

namespace crosstile {

inline constexpr double most_curve_pulses = 1e6;

struct Reading {
    double pulse = 0;
    double level = 0;
    double count = 1;  ///< How many usual readings it is worth.
};

/// Readings of one device, in the order in which they were taken.
using Readings = std::vector<Reading>;

/// Readings between which all pulses went one way.
struct Ramp {
    Readings readings;
    bool is_down = false;
    bool follows_previous = false;  ///< Its first reading is the last of the ramp before.
};

inline Readings slice(const Readings& readings, std::size_t first, std::size_t last) {
    return {readings.begin() + static_cast<std::ptrdiff_t>(first),
            readings.begin() + static_cast<std::ptrdiff_t>(last) + 1};
}

/// With each level turned upside down, so that a ramp down rises.
inline Readings mirrored(Readings readings) {
    for (Reading& reading : readings) {
        reading.level = -reading.level;
    }
    return readings;
}

inline Readings rising(const Ramp& ramp) {
    return ramp.is_down ? mirrored(ramp.readings) : ramp.readings;
}

/// The index of its direction: 0 for up and 1 for down.
inline std::size_t side_of(const Ramp& ramp) { return ramp.is_down ? 1 : 0; }

}  // namespace crosstile
