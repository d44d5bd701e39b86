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

}  // namespace crosstile
