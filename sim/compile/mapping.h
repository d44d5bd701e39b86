#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "models/base/place.h"
#include "sim/cost/tile_layout.h"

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
    std::int64_t vectors_per_sample = 0;  ///< Of all users.
    std::vector<Block> blocks;            ///< None on the digital cores.
    TileGrade grade;
    std::shared_ptr<const Precision> precision;  ///< Null on the config's own tiles.
    std::int64_t replicas = 1;
    std::vector<std::int64_t> placement;  ///< The tile of each block, replica after replica.
    bool stays = true;                    ///< Or each step loads it, and other matrices take turns.
    std::int64_t blocks_per_fold = 0;     ///< Above 0 if only so many are on tiles at a time.
    Origin origin;                        ///< Of what placed it.

    [[nodiscard]] bool is_on_tiles() const { return !blocks.empty(); }
    [[nodiscard]] bool is_packed() const { return is_on_tiles() && blocks[0].shape.groups > 1; }
    [[nodiscard]] std::int64_t tiles() const { return replicas * std::ssize(blocks); }
    [[nodiscard]] std::int64_t tile_of(std::int64_t replica, std::size_t block) const {
        return placement[static_cast<std::size_t>(replica) * blocks.size() + block];
    }
    [[nodiscard]] std::int64_t folds() const {
        return blocks_per_fold > 0 ? ceil_div(std::ssize(blocks), blocks_per_fold) : 1;
    }
    [[nodiscard]] Range blocks_of_fold(std::int64_t fold) const {
        const std::int64_t each = blocks_per_fold > 0 ? blocks_per_fold : std::ssize(blocks);
        return {fold * each, std::min((fold + 1) * each, std::ssize(blocks))};
    }
};

/// Where a node's output must be kept.
struct BufferPin {
    Place place;
    Origin origin;
};

/// A smaller machine within the config's: its first chips, and the first tiles of each of them. The
/// floor plan is built around it, so a mapping takes the same time on both.
struct MachinePart {
    std::int64_t chips = 1;
    std::vector<std::int64_t> tiles;  ///< By type, on each chip. A count of `auto` overrules it.

    [[nodiscard]] std::int64_t tiles_per_chip() const {
        return std::accumulate(tiles.begin(), tiles.end(), std::int64_t{0});
    }
    bool operator==(const MachinePart&) const = default;
};

struct Mapping {
    FloorPlan plan;
    MachinePart part;  ///< The whole machine, unless the recipe gives less.
    TileLayout layout;
    std::vector<MappedMatrix> matrices;
    std::vector<std::optional<std::size_t>> matrix_of;  ///< By node.
    /// By node: the clusters whose cores serve it. The first is its home.
    std::vector<std::vector<std::int64_t>> cores;
    std::vector<std::optional<BufferPin>> buffers;  ///< By node.
    std::vector<std::int64_t> clusters;  ///< Of each chip, for cores and buffers; empty for all.
    std::int64_t stages = 1;

    [[nodiscard]] std::int64_t home(NodeId node) const { return cores[node][0]; }
    /// The cluster that gathers a replica's partial sums.
    [[nodiscard]] std::int64_t home_of(const MappedMatrix& matrix, std::int64_t replica) const {
        const auto middle = static_cast<std::size_t>(matrix.blocks_of_fold(0).size() - 1) / 2;
        return plan.cluster_of_tile(matrix.tile_of(replica, middle));
    }
    /// Null if the node uses no tiles.
    [[nodiscard]] const MappedMatrix* tiles_of(NodeId node) const {
        const std::optional<std::size_t>& matrix = matrix_of[node];
        return matrix && matrices[*matrix].is_on_tiles() ? &matrices[*matrix] : nullptr;
    }
};

/// A network, a machine and a task, for which a mapping is wanted.
struct MappingProblem {
    const Graph& graph;
    const Config& config;
    const MachineCosts& costs;
    Task task;

    [[nodiscard]] const Layer& layer_of(NodeId node) const {
        return graph.layers[graph.nodes[node].layer];
    }
    /// The arrays of that type on each chip; none for `auto`.
    [[nodiscard]] std::optional<std::int64_t> count_of(std::size_t type) const {
        return type == 0 ? config.mapping.tiles_per_chip : config.tile_types[type - 1].count;
    }
    [[nodiscard]] bool is_digital(std::size_t type) const {
        return has_digital_tiles(config.of_type(type).analog);
    }
};

/// Ranges of at most `most` whose sizes differ by at most one, larger ones first.
std::vector<Range> split_evenly(std::int64_t size, std::int64_t most);

/// By the config's rules, without copies. Throws InputError if the network does not fit.
Mapping map_network(const MappingProblem& problem);

/// Call it after moving blocks to other tiles: it chooses the cores anew. Throws InputError if a
/// tile does not exist, is of another type or is overfilled.
void settle_placement(const MappingProblem& problem, Mapping& mapping);

}  // namespace crosstile
