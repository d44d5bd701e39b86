#pragma once

#include <filesystem>

#include "models/analog/conductance_table.h"
#include "sim/io/input_error.h"

namespace crosstile {

struct StatisticsFile {
    ConductanceTable table;
    Origin first_time;  ///< The first line that holds it.
    Origin last_time;
};

/// A CSV with the columns target, time, mean and std. Throws InputError.
StatisticsFile read_statistics(const std::filesystem::path& file);

}  // namespace crosstile
