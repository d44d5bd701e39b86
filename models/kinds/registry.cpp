#include "models/kinds/registry.h"

#include "models/analog/built_in.h"
#include "models/kinds/built_in.h"

namespace crosstile {
namespace {

const Registry& built_in_kinds() {
    static const Registry registry;
    return registry;
}

}  // namespace

// The first kind of each section is its default.
Registry::Registry()
    : tiles("tile"),
      dacs(built_in_dacs()),
      adcs(built_in_adcs()),
      noise_managers(built_in_noise_managers()),
      bound_managers(built_in_bound_managers()),
      memories("memory"),
      networks("network"),
      devices(built_in_devices()),
      optimizers(built_in_optimizers()) {
    add_analog(tiles);
    add_digital_imc(tiles);
    add_systolic(tiles);
    add_single_port(memories);
    add_mesh(networks);
}

const TileModel& tile_of(const AnalogParameters& analog) {
    return analog.tile == nullptr ? built_in_kinds().tiles.at(0) : *analog.tile;
}

const MemoryModel& model_of(const MemorySpec& memory) {
    return memory.model == nullptr ? built_in_kinds().memories.at(0) : *memory.model;
}

const NetworkModel& model_of(const LinkSpec& link) {
    return link.model == nullptr ? built_in_kinds().networks.at(0) : *link.model;
}

}  // namespace crosstile
