#pragma once

#include "models/analog/device.h"
#include "models/analog/optimizer.h"
#include "models/analog/periphery.h"
#include "models/kinds/network_model.h"
#include "models/kinds/tile_model.h"

namespace crosstile {

/// The kinds that a config can name. It starts with the built-in ones; add yours with, for example,
/// `registry.tiles.add<SystolicTile>("systolic")`. CONTRIBUTING.md has a guide for each.
struct Registry {
    Registry();

    Kinds<TileModel> tiles;
    Kinds<DacModel> dacs;
    Kinds<AdcModel> adcs;
    Kinds<NoiseManagerModel> noise_managers;
    Kinds<BoundManagerModel> bound_managers;
    Kinds<MemoryModel> memories;
    Kinds<NetworkModel> networks;
    Kinds<DeviceModel> devices;
    Kinds<OptimizerModel> optimizers;
};

}  // namespace crosstile
