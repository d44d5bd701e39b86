#pragma once

#include <filesystem>
#include <vector>

namespace crosstile {

struct CurveReading {
    double pulse = 0;
    double level = 0;      ///< From 0 to 1.
    std::size_t down = 0;  ///< The direction of the pulses that led to it.
};

inline constexpr double most_curve_pulses = 1e6;

/// A CSV of pulse numbers and conductances, without the directions. Throws InputError.
std::vector<CurveReading> read_curve_file(const std::filesystem::path& file);

}  // namespace crosstile
