#pragma once

#include "models/kinds/network_model.h"
#include "models/kinds/tile_model.h"

// The tiles, memories and networks that come with Crosstile. Each is in a file of its own.

namespace crosstile {

void add_analog(Kinds<TileModel>& kinds);
void add_digital_imc(Kinds<TileModel>& kinds);
void add_systolic(Kinds<TileModel>& kinds);
void add_single_port(Kinds<MemoryModel>& kinds);
void add_mesh(Kinds<NetworkModel>& kinds);

}  // namespace crosstile
