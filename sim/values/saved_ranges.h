#pragma once

#include <deque>

#include "models/analog/analog_tile.h"
#include "sim/compile/mapping.h"
#include "sim/io/weight_folder.h"

// The files of input ranges and output scales that lie beside a weight matrix's own. Each has an
// entry for every line of the matrix, and a row for each tile that the line crosses.

namespace crosstile {

/// Notes in the parameter which of them the folder has.
void find_saved_ranges(Parameter& parameter, const std::filesystem::path& folder);

/// Gives them to the tiles, ahead of their weights. A tile of another size than the saved ones
/// takes the largest value that its lines had. Throws InputError.
void load_ranges(const Parameter& parameter, const MappedMatrix& matrix,
                 std::deque<AnalogTile>& tiles);

/// Writes those that the tiles have.
void save_ranges(const Parameter& parameter, const MappedMatrix& matrix,
                 const std::deque<AnalogTile>& tiles, WeightWriter& writer);

}  // namespace crosstile
