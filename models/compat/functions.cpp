#include "models/analog/built_in.h"
#include "models/base/floor_plan.h"

// Released functions that the kinds have replaced. Their declarations are in their old headers.

namespace crosstile {

const OptimizerTraits& traits_of(OptimizerKind kind) {
    return built_in_optimizers().at(static_cast<std::size_t>(kind)).traits();
}

std::unique_ptr<Optimizer> make_tiki_taka(const TrainedGroup& group) {
    return model_of(OptimizerParameters{.kind = OptimizerKind::tiki_taka}).make(group);
}

std::unique_ptr<Optimizer> make_filtered_transfer(const TrainedGroup& group) {
    const bool is_agad = group.parameters.optimizer.kind == OptimizerKind::agad;
    return model_of(
               OptimizerParameters{.kind = is_agad ? OptimizerKind::agad : OptimizerKind::ttv2})
        .make(group);
}

std::unique_ptr<Optimizer> make_mixed_precision(const TrainedGroup& group) {
    return model_of(OptimizerParameters{.kind = OptimizerKind::mixed_precision}).make(group);
}

bool is_linear(DeviceKind kind) {
    return built_in_devices().at(static_cast<std::size_t>(kind)).is_linear();
}

float curved_response(const DeviceParameters& device, const Cell& cell, int down) {
    return cell.range() > 0 ? model_of(device).response(device, cell, down) : 0.0F;
}

PerEnum<Component, Footprint> footprint_of(const FloorPlan& plan, const MachineSpec& spec) {
    PerEnum<Component, Footprint> total;
    const auto add = [&](Component component, std::int64_t per_chip, const Footprint& one) {
        total[component].area += plan.chips * (per_chip * one.area);
        total[component].leakage += plan.chips * (per_chip * one.leakage);
    };
    for (const Component component : every<Component>()) {
        add(component, plan.arrays_per_chip, spec.tile.footprint[component]);
    }
    const Grid mesh(plan.clusters_per_chip());
    add(Component::digital, plan.clusters_per_chip(), spec.core.footprint);
    add(Component::buffer, plan.clusters_per_chip(), spec.local_buffer.footprint);
    add(Component::buffer, 1, spec.global_buffer.footprint);
    add(Component::optimizer_memory, plan.tiles_per_chip, spec.optimizer_memory.footprint);
    add(Component::noc, mesh.width() * mesh.height(), spec.noc.footprint);
    add(Component::noc, 1, spec.dma.footprint);
    add(Component::link, 1, spec.link.footprint);
    add(Component::dram, 1, {SquareMetres(), spec.dram.footprint.leakage});
    return total;
}

}  // namespace crosstile
