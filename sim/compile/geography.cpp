#include "sim/compile/geography.h"

#include <numeric>

namespace crosstile {

Geography::Geography(const FloorPlan& plan, const std::vector<std::int64_t>& usable)
    : grid_(plan.mesh()),
      per_chip_(plan.clusters_per_chip()),
      usable_count_(usable.empty() ? per_chip_ : std::ssize(usable)),
      cluster_at_(static_cast<std::size_t>(grid_.width() * grid_.height()), -1) {
    for (std::int64_t index = 0; index < usable_count_; ++index) {
        const std::int64_t cluster =
            usable.empty() ? index : usable[static_cast<std::size_t>(index)];
        const Point point = point_of(cluster);
        cluster_at_[static_cast<std::size_t>(point.y * grid_.width() + point.x)] =
            cluster % per_chip_;
    }
}

std::vector<std::int64_t> Geography::nearest(std::int64_t chip, Point point,
                                             std::int64_t count) const {
    const auto wanted = static_cast<std::size_t>(std::min(count, usable_count_));
    std::vector<std::int64_t> found;
    const auto visit = [&](std::int64_t x, std::int64_t y) {
        if (x >= 0 && x < grid_.width() && y >= 0 && y < grid_.height() && found.size() < wanted) {
            if (const std::int64_t cluster =
                    cluster_at_[static_cast<std::size_t>(y * grid_.width() + x)];
                cluster >= 0) {
                found.push_back(chip * per_chip_ + cluster);
            }
        }
    };
    for (std::int64_t distance = 0;
         found.size() < wanted && distance <= 2 * (grid_.width() + grid_.height()); ++distance) {
        for (std::int64_t down = -distance; down <= distance; ++down) {
            const std::int64_t across = distance - std::abs(down);
            visit(point.x + across, point.y + down);
            if (across > 0) {
                visit(point.x - across, point.y + down);
            }
        }
    }
    return found;
}

std::vector<std::int64_t> central_patch(const FloorPlan& plan, std::int64_t tiles) {
    const std::int64_t count = std::max<std::int64_t>(ceil_div(tiles, plan.tiles_per_cluster), 1);
    std::vector<std::int64_t> patch(static_cast<std::size_t>(count));
    if (count >= plan.clusters_per_chip()) {
        std::iota(patch.begin(), patch.end(), 0);
        return patch;
    }
    // A last cluster with fewer tiles than the others is left out.
    std::vector<std::int64_t> full(
        static_cast<std::size_t>(plan.tiles_per_chip / plan.tiles_per_cluster));
    std::iota(full.begin(), full.end(), 0);
    const Geography chip(plan, full);
    const Grid small(count);
    std::set<std::int64_t> taken;
    std::vector<std::pair<std::size_t, Point>> missing;
    for (std::size_t index = 0; index < patch.size(); ++index) {
        const Point own = small.at(static_cast<std::int64_t>(index));
        const Point point{own.x - small.centre().x + chip.grid().centre().x,
                          own.y - small.centre().y + chip.grid().centre().y};
        patch[index] = chip.nearest(0, point, 1)[0];
        if (chip.hops(patch[index], point) == 0) {
            taken.insert(patch[index]);
        } else {
            missing.emplace_back(index, point);
        }
    }
    for (const auto& [index, point] : missing) {
        for (const std::int64_t cluster : chip.nearest(0, point, count)) {
            if (taken.insert(cluster).second) {
                patch[index] = cluster;
                break;
            }
        }
    }
    return patch;
}

}  // namespace crosstile
