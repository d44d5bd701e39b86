#include "models/chip/floor_plan.h"

#include <algorithm>

#include "models/base/arithmetic.h"

namespace crosstile {

Grid::Grid(std::int64_t count) {
    while (width_ * width_ < count) {
        ++width_;
    }
    height_ = std::max<std::int64_t>(ceil_div(count, width_), 1);
}

Point Grid::at(std::int64_t index) const {
    const std::int64_t band_height = std::max<std::int64_t>(width_ / 4, 1);
    const std::int64_t band = index / (band_height * width_);
    const std::int64_t within = index % (band_height * width_);
    const std::int64_t rows = std::min(band_height, height_ - band * band_height);
    const std::int64_t along = within / rows;
    return {band % 2 == 0 ? along : width_ - 1 - along,
            band * band_height + (along % 2 == 0 ? within % rows : rows - 1 - within % rows)};
}

std::int64_t FloorPlan::clusters_per_chip() const {
    return std::max<std::int64_t>(ceil_div(tiles_per_chip, tiles_per_cluster), 1);
}

std::int64_t FloorPlan::cluster_of_tile(std::int64_t tile) const {
    return tile / tiles_per_chip * clusters_per_chip() + tile % tiles_per_chip / tiles_per_cluster;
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
