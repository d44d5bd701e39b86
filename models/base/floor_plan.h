#pragma once

#include <cstdint>
#include <vector>

#include "models/base/machine_spec.h"

namespace crosstile {

struct Point {
    std::int64_t x = 0;
    std::int64_t y = 0;
};

/// The smallest nearly square grid for `count` things. It is filled in winding bands, so that
/// neighbours in number are close in space, and a long run of them is a patch and not a line.
class Grid {
public:
    explicit Grid(std::int64_t count);
    /// The first `inner` things lie around the centre exactly as in a grid of their own, and the
    /// others fill the points that are left.
    Grid(std::int64_t count, std::int64_t inner);

    [[nodiscard]] std::int64_t width() const { return width_; }
    [[nodiscard]] std::int64_t height() const { return height_; }
    [[nodiscard]] Point at(std::int64_t index) const;
    [[nodiscard]] Point centre() const { return {(width_ - 1) / 2, (height_ - 1) / 2}; }

private:
    std::int64_t width_ = 1;
    std::int64_t height_ = 1;
    std::vector<Point> points_;  ///< Empty without an inner grid.
};

/// How many of everything there are. Tiles and clusters are numbered through all chips.
struct FloorPlan {
    std::int64_t chips = 1;
    std::int64_t arrays_per_chip = 0;  ///< The optimizer's included.
    std::int64_t tiles_per_chip = 0;   ///< Arrays of weights.
    std::int64_t tiles_per_cluster = 1;
    /// Above 0 if it is built around a smaller machine, of so many chips and clusters on each.
    std::int64_t inner_chips = 0;
    std::int64_t inner_clusters = 0;

    [[nodiscard]] Grid mesh() const { return {clusters_per_chip(), inner_clusters}; }
    [[nodiscard]] Grid board() const { return {chips, inner_chips}; }
    [[nodiscard]] std::int64_t clusters_per_chip() const;
    [[nodiscard]] std::int64_t clusters() const { return chips * clusters_per_chip(); }
    [[nodiscard]] std::int64_t cluster_of_tile(std::int64_t tile) const;
    [[nodiscard]] std::int64_t chip_of_cluster(std::int64_t cluster) const {
        return cluster / clusters_per_chip();
    }
};

/// Released, and in models/compat: MachineDesign::footprint for the built-in kinds.
PerEnum<Component, Footprint> footprint_of(const FloorPlan& plan, const MachineSpec& spec);

}  // namespace crosstile
