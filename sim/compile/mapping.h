#pragma once

#include <optional>
#include <vector>

#include "sim/cost/machine_costs.h"

namespace crosstile {

/// The part of a weight matrix that one tile holds.
struct Block {
    BlockShape shape;
    std::int64_t first_group = 0;
    Range rows;  ///< Within a group.
    Range columns;
    std::int64_t slice = 0;  ///< The most significant is 0.
    Range inputs;            ///< Among the inputs of all groups.
    Range outputs;
};

struct MappedMatrix {
    ParameterId parameter = 0;
    MatrixShape shape;
    std::vector<NodeId> users;
    std::int64_t vectors_per_sample = 0;         ///< Of all users.
    std::vector<Block> blocks;                   ///< None on the digital cores.
    std::shared_ptr<const Precision> precision;  ///< Null for the machine's own.
    std::int64_t replicas = 1;
    std::vector<std::int64_t> placement;  ///< The tile of each block, replica after replica.
    std::int64_t stage = 0;  ///< The stage of a staged run in which it is on its tiles.

    [[nodiscard]] bool is_analog() const { return !blocks.empty(); }
    [[nodiscard]] std::int64_t tiles() const {
        return replicas * static_cast<std::int64_t>(blocks.size());
    }
    [[nodiscard]] std::int64_t tile_of(std::int64_t replica, std::size_t block) const {
        return placement[static_cast<std::size_t>(replica) * blocks.size() + block];
    }
};

struct Mapping {
    FloorPlan plan;
    std::vector<MappedMatrix> matrices;
    std::vector<std::optional<std::size_t>> matrix_of;  ///< By node.
    std::vector<std::int64_t> home;  ///< By node: the cluster whose core serves it.
    std::int64_t stages = 1;

    /// The cluster that gathers a replica's partial sums.
    [[nodiscard]] std::int64_t home_of(const MappedMatrix& matrix, std::int64_t replica) const {
        return plan.cluster_of_tile(matrix.tile_of(replica, (matrix.blocks.size() - 1) / 2));
    }
};

/// Ranges of at most `most` whose sizes differ by at most one, larger ones first.
std::vector<Range> split_evenly(std::int64_t size, std::int64_t most);

/// Splits each weight matrix over tiles and places them. Throws InputError if they do not fit.
Mapping map_network(const Graph& graph, const Config& config, const MachineCosts& costs, Task task);

/// Call it after moving blocks to other tiles: it chooses the homes anew. Throws InputError if a
/// tile does not exist, or has two blocks in one stage.
void settle_placement(const Graph& graph, Mapping& mapping);

}  // namespace crosstile
