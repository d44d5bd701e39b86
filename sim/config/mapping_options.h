#pragma once

#include <cstdint>
#include <optional>

namespace crosstile {

enum class Replication { none, automatic };
enum class PlacementRule { in_order, local };
enum class Objective { none, latency, throughput, energy, edp };

/// The size of the machine and how a network is laid out on it. An empty number means `auto`.
struct MappingOptions {
    std::optional<std::int64_t> tiles_per_chip;  ///< chip.tiles: arrays, the optimizer's included.
    std::optional<std::int64_t> chips = 1;       ///< system.chips
    Replication replication = Replication::none;
    bool pack_groups = false;
    bool grows_rows = false;  ///< tile.grow_rows
    bool grows_columns = false;
    bool stages = true;
    bool spill = true;                     ///< buffer.spill: whether tensors may go to DRAM.
    std::int64_t vectors_in_flight = 128;  ///< The most that one layer has under way in one phase.
    PlacementRule placement = PlacementRule::in_order;
    bool spreads = false;
    bool shares_tiles = false;
    bool skips_masked = false;  ///< digital.skip_masked
    Objective search = Objective::none;
    double search_effort = 1;
};

}  // namespace crosstile
