#pragma once

#include "sim/compile/mapping.h"

namespace crosstile {

/// Where a machine's clusters lie, for choosing near ones.
class Geography {
public:
    /// `usable` holds for each chip, and is empty for all clusters.
    Geography(const FloorPlan& plan, const std::vector<std::int64_t>& usable);

    [[nodiscard]] const Grid& grid() const { return grid_; }
    [[nodiscard]] Point point_of(std::int64_t cluster) const {
        return grid_.at(cluster % per_chip_);
    }
    /// Along a mesh, within one chip.
    [[nodiscard]] std::int64_t hops(std::int64_t from, Point to) const {
        const Point own = point_of(from);
        return std::abs(own.x - to.x) + std::abs(own.y - to.y);
    }
    /// On each chip.
    [[nodiscard]] std::int64_t usable_count() const { return usable_count_; }
    /// Up to `count` usable clusters of that chip, nearest first.
    [[nodiscard]] std::vector<std::int64_t> nearest(std::int64_t chip, Point point,
                                                    std::int64_t count) const;
    [[nodiscard]] std::vector<std::int64_t> nearest(std::int64_t cluster,
                                                    std::int64_t count) const {
        return nearest(cluster / per_chip_, point_of(cluster), count);
    }

private:
    Grid grid_;
    std::int64_t per_chip_;
    std::int64_t usable_count_;
    std::vector<std::int64_t> cluster_at_;  ///< Row by row; -1 where there is no usable one.
};

/// The clusters of a one-chip machine that lie around its centre as those of a chip with only
/// `tiles` tiles would, as far as it has clusters there.
std::vector<std::int64_t> central_patch(const FloorPlan& plan, std::int64_t tiles);

}  // namespace crosstile
