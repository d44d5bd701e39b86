#pragma once

#include "models/base/probe.h"
#include "models/kinds/network_model.h"
#include "models/kinds/tile_model.h"

namespace crosstile {

/// What the chosen kinds make of a machine's sizes and unit costs. It holds no module, so a
/// compiler or a report can have one without a simulation.
struct MachineDesign {
    /// Meters keep the rows that they have in `earlier`, so that sums by meter stay comparable.
    /// Throws std::invalid_argument if a kind leaves out a part of its design.
    MachineDesign(const MachineSpec& machine, AnalogParameters analog, const Meters& earlier = {});

    /// `kind` must be that of a memory, or of a link.
    [[nodiscard]] const MemoryDesign& memory(ResourceKind kind) const;
    [[nodiscard]] const NetworkDesign& network(ResourceKind kind) const {
        return kind == ResourceKind::chip_link ? link : noc;
    }
    [[nodiscard]] bool uses_addresses() const;
    /// Area and leakage of every configured chip, used or not. A DRAM leaks but takes no area.
    [[nodiscard]] PerComponent<Footprint> footprint(const FloorPlan& plan) const;

    MachineSpec spec;
    AnalogParameters parameters;
    Meters meters;
    TileDesign tile;
    PerEnum<OpClass, Meter> core_meters;
    MemoryDesign local_buffer;
    MemoryDesign global_buffer;
    MemoryDesign optimizer_memory;  ///< Its footprint is for one tile.
    MemoryDesign dram;
    NetworkDesign noc;
    NetworkDesign link;
};

/// For a unit that stands alone, and fills in only its own part of the machine.
inline std::shared_ptr<const MachineDesign> design_of(const MachineSpec& spec,
                                                      const AnalogParameters& parameters = {}) {
    return std::make_shared<const MachineDesign>(spec, parameters);
}

}  // namespace crosstile
