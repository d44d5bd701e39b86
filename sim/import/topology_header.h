#pragma once

#include "sim/base/csv.h"

namespace crosstile {

/// Leaves the rows of layers alone, with their columns in the format's own order. Returns the first
/// heading in lower case, or nothing if there is no header.
std::string keep_layer_rows(std::vector<CsvRow>& rows, std::vector<std::string>& assumptions);

}  // namespace crosstile
