#pragma once

#include "models/analog/device.h"

namespace crosstile {

/// draw_cell for `count` cells from number `first` on, which it makes in place.
void draw_cell_row(const DeviceParameters& device, const float* normals, RandomKey stuck,
                   std::int64_t first, std::int64_t count, Cell* cells);

}  // namespace crosstile
