#include "models/base/floor_plan.h"

#include <algorithm>

#include "models/base/arithmetic.h"

namespace crosstile {

Grid::Grid(std::int64_t count) {
    while (width_ * width_ < count) {
        ++width_;
    }
    height_ = std::max<std::int64_t>(ceil_div(count, width_), 1);
}

Grid::Grid(std::int64_t count, std::int64_t inner) : Grid(count) {
    if (inner <= 0 || inner >= count) {
        return;
    }
    const Grid small(inner);
    std::vector<Point> points;
    std::vector<bool> is_taken(static_cast<std::size_t>(width_ * height_), false);
    const auto take = [&](Point point) {
        const auto cell = static_cast<std::size_t>(point.y * width_ + point.x);
        if (!is_taken[cell]) {
            is_taken[cell] = true;
            points.push_back(point);
        }
    };
    for (std::int64_t index = 0; index < inner; ++index) {
        const Point own = small.at(index);
        take({own.x - small.centre().x + centre().x, own.y - small.centre().y + centre().y});
    }
    for (std::int64_t index = 0; index < width_ * height_; ++index) {
        take(at(index));
    }
    points_ = std::move(points);
}

Point Grid::at(std::int64_t index) const {
    if (!points_.empty()) {
        return points_[static_cast<std::size_t>(index)];
    }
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

}  // namespace crosstile
