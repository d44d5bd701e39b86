#include "models/kinds/machine_design.h"

#include <cmath>

namespace crosstile {
namespace {

void require(bool is_there, const std::string& owner, const char* what) {
    if (!is_there) {
        throw std::invalid_argument("the kind chosen for the " + owner + " gives no " + what);
    }
}

void check(const Footprint& footprint, const std::string& owner) {
    const auto is_amount = [](double value) { return std::isfinite(value) && value >= 0; };
    require(is_amount(footprint.area.value()) && is_amount(footprint.leakage.value()), owner,
            "finite area and leakage of zero or more");
}

MemoryDesign design_memory(const MemorySetup& setup) {
    MemoryDesign design = model_of(setup.spec).design(setup);
    require(design.carry != nullptr, setup.name, "carry function");
    check(design.footprint, setup.name);
    if (setup.spec.bytes == 0) {  // the machine has no such memory
        design.footprint = {};
    }
    return design;
}

NetworkDesign design_network(const NetworkSetup& setup) {
    NetworkDesign design = model_of(setup.spec).design(setup);
    require(design.carry && design.route && !design.exits.empty(), setup.name,
            "exits, route or carry function");
    check(design.footprint, setup.name);
    return design;
}

PerEnum<OpClass, Meter> add_core_meters(const CoreSpec& core, Meters& meters) {
    PerEnum<OpClass, Meter> added;
    for (const OpClass op_class : every<OpClass>()) {
        const std::string name(name_of(op_class));
        const std::string key = "digital." + name;
        added[op_class] = meters.add({.name = name,
                                      .component = "digital",
                                      .events = "operations",
                                      .rounds = "rounds",
                                      .energy_keys = key + "_energy",
                                      .time_keys = key + "_cycles digital.frequency digital.lanes"},
                                     {core.energy[op_class], core.cycles[op_class] * core.cycle});
    }
    return added;
}

}  // namespace

Meter MemorySetup::add_byte_meter() const {
    return meters.add(
        {.name = name,
         .component = component,
         .events = "bytes",
         .rounds = "bytes",
         .energy_keys = prefix + "byte_energy",
         .time_keys = prefix + "bandwidth" + (name == "global_buffer" ? " buffer.bandwidth" : "")},
        {spec.byte_energy, transfer_time(1, spec.bandwidth)});
}

Meter NetworkSetup::add_byte_meter() const {
    return meters.add({.name = name,
                       .component = name,
                       .events = "byte hops",
                       .rounds = "byte hops",
                       .energy_keys = name + ".byte_energy",
                       .time_keys = name + ".bandwidth"},
                      {spec.byte_energy, transfer_time(1, spec.bandwidth)});
}

MachineDesign::MachineDesign(const MachineSpec& machine, AnalogParameters analog,
                             const Meters& earlier)
    : spec(machine),
      parameters(std::move(analog)),
      meters(earlier.unpriced()),
      tile(tile_of(parameters).design({spec.tile, parameters, meters})),
      core_meters(add_core_meters(spec.core, meters)),
      local_buffer(design_memory({spec.local_buffer, "local_buffer", "buffer", "buffer.", meters})),
      global_buffer(
          design_memory({spec.global_buffer, "global_buffer", "buffer", "buffer.global_", meters})),
      optimizer_memory(design_memory({spec.optimizer_memory, "optimizer_memory", "optimizer_memory",
                                      "optimizer_memory.", meters})),
      dram(design_memory({spec.dram, "dram", "dram", "dram.", meters})),
      noc(design_network({spec.noc, "noc", meters})),
      link(design_network({spec.link, "link", meters})) {
    require(tile.serve && tile.read_interval && tile.make_state, "tile",
            "serve or read_interval function");
    PerComponent<Watts> cells = tile.of_volatile_cells;
    tile.footprint.for_each([&](std::string_view component, const Footprint& footprint) {
        check(footprint, "tile");
        require(!(cells[component] > footprint.leakage), "tile",
                "leakage that covers that of its volatile cells");
    });
}

const MemoryDesign& MachineDesign::memory(ResourceKind kind) const {
    switch (kind) {
        case ResourceKind::global_buffer:
            return global_buffer;
        case ResourceKind::optimizer_memory:
            return optimizer_memory;
        case ResourceKind::dram:
            return dram;
        default:
            return local_buffer;
    }
}

bool MachineDesign::uses_addresses() const {
    return local_buffer.uses_addresses || global_buffer.uses_addresses ||
           optimizer_memory.uses_addresses || dram.uses_addresses;
}

PerComponent<Footprint> MachineDesign::footprint(const FloorPlan& plan) const {
    PerComponent<Footprint> total;
    tile.footprint.for_each([&](std::string_view name, const Footprint& one) {
        total[name] += plan.chips * (plan.arrays_per_chip * one);
    });
    const auto add = [&](Component component, std::int64_t per_chip, const Footprint& one) {
        total[component] += plan.chips * (per_chip * one);
    };
    const Grid mesh(plan.clusters_per_chip());
    add(Component::digital, plan.clusters_per_chip(), spec.core.footprint);
    add(Component::buffer, plan.clusters_per_chip(), local_buffer.footprint);
    add(Component::buffer, 1, global_buffer.footprint);
    add(Component::optimizer_memory, plan.tiles_per_chip, optimizer_memory.footprint);
    add(Component::noc, mesh.width() * mesh.height(), noc.footprint);
    add(Component::noc, 1, spec.dma.footprint);
    add(Component::link, 1, link.footprint);
    add(Component::dram, 1, {SquareMetres(), dram.footprint.leakage});
    return total;
}

}  // namespace crosstile
