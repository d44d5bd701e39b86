#pragma once

#include <filesystem>
#include <optional>

#include "sim/config/curve/ramp.h"
#include "sim/io/input_error.h"

namespace crosstile {

/// A column of a file, or the part of one in which the pulse count does not restart.
struct Trace {
    Readings readings;  ///< Levels are in the file's unit.
    Origin origin;
    std::size_t column = 0;
    std::optional<bool> is_headed_down;  ///< If the heading names a direction.
};

/// A CSV of conductances, in any of the layouts that docs/device-curves.md lists. Throws
/// InputError.
std::vector<Trace> read_curve_file(const std::filesystem::path& file);

/// The file beside this one that is named for the other direction, as reset.csv is for set.csv.
std::optional<std::filesystem::path> partner_of(const std::filesystem::path& file);

}  // namespace crosstile
