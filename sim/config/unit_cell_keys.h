#pragma once

#include "sim/config/key.h"

namespace crosstile {

/// `device.unit_cell.*`, with the keys of resets and the rates that timing mode assumes for them.
void add_unit_cell_keys(KeyTable& table, Config& config);

/// Throws InputError for cells that do not go with the device or the optimizer.
void settle_unit_cells(Config& config);

}  // namespace crosstile
