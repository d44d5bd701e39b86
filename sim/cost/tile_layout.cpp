#include "sim/cost/tile_layout.h"

namespace crosstile {

TileCensus::TileCensus(const MachineCosts& costs, const FloorPlan& plan, const TileLayout& layout)
    : layout_(layout) {
    for (std::size_t type = 0; type < layout.arrays_by_type.size(); ++type) {
        sorts_.push_back(
            {type, costs.footprint_of(type, {}), plan.chips * layout.arrays_by_type[type]});
    }
    for (const auto& [tile, grades] : layout.own_converters) {
        const std::size_t type = layout.type_of(tile);
        const auto [entry, is_new] = by_converters_.try_emplace(grades, sorts_.size());
        if (is_new) {
            sorts_.push_back({type, costs.footprint_of(type, grades)});
        }
        sorts_[type].arrays -= costs.arrays_per_tile(type);
        sorts_[entry->second].arrays += costs.arrays_per_tile(type);
    }
}

std::size_t TileCensus::sort_of(std::int64_t tile) const {
    const auto own = layout_.own_converters.find(tile);
    return own == layout_.own_converters.end() ? layout_.type_of(tile)
                                               : by_converters_.at(own->second);
}

PerComponent<Footprint> machine_footprint(const MachineCosts& costs, FloorPlan plan,
                                          const TileLayout& layout) {
    const TileCensus census(costs, plan, layout);
    plan.arrays_per_chip = 0;
    PerComponent<Footprint> total = costs.design().footprint(plan);
    for (const TileCensus::Sort& sort : census.sorts()) {
        sort.footprint.for_each(
            [&](std::string_view name, const Footprint& one) { total[name] += sort.arrays * one; });
    }
    return total;
}

}  // namespace crosstile
