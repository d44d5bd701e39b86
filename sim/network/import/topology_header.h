#pragma once

#include "sim/io/csv.h"

namespace crosstile {

/// Leaves the rows of layers alone, with their columns in the format's own order. Returns
/// whether a header says that the first column holds names.
bool keep_layer_rows(std::vector<CsvRow>& rows, std::vector<std::string>& assumptions);

}  // namespace crosstile
