#pragma once

#include "sim/cost/machine_costs.h"

namespace crosstile {

/// Which tile of a machine is of which type, and which converters the layers need on it.
struct TileLayout {
    std::vector<std::int64_t> arrays_by_type;  ///< On each chip, the optimizer's included.
    std::vector<std::size_t> type_by_slot;     ///< By a chip's tile; empty if all are of type 0.
    std::map<std::int64_t, std::set<TileGrade>> own_converters;  ///< By tile, where layers set any.
    std::vector<TileGrade> grade_by_layer;

    [[nodiscard]] std::size_t type_of(std::int64_t tile) const {
        return type_by_slot.empty()
                   ? 0
                   : type_by_slot[static_cast<std::size_t>(tile) % type_by_slot.size()];
    }
};

/// A machine's tiles, in sorts that are built alike.
class TileCensus {
public:
    struct Sort {
        std::size_t type = 0;
        PerComponent<Footprint> footprint;  ///< Of one array.
        std::int64_t arrays = 0;            ///< In the whole machine.
    };

    /// `layout` must outlive it.
    TileCensus(const MachineCosts& costs, const FloorPlan& plan, const TileLayout& layout);

    [[nodiscard]] const std::vector<Sort>& sorts() const { return sorts_; }
    [[nodiscard]] std::size_t sort_of(std::int64_t tile) const;

private:
    const TileLayout& layout_;
    std::vector<Sort> sorts_;  ///< The plain tiles of each type come first.
    std::map<std::set<TileGrade>, std::size_t> by_converters_;
};

/// Area and leakage of every configured chip, used or not.
PerComponent<Footprint> machine_footprint(const MachineCosts& costs, FloorPlan plan,
                                          const TileLayout& layout);

}  // namespace crosstile
