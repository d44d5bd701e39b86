#include <fmt/format.h>

#include <algorithm>

#include "sim/compile/recipe.h"
#include "sim/io/text.h"

// A network's weight matrices, and their blocks.

namespace crosstile {
namespace {

std::int64_t groups_on_a_tile(const MatrixShape& shape, const Hardware& keys, bool is_packed) {
    const std::int64_t fitting =
        std::min(keys.tile_rows / shape.rows, keys.tile_columns / shape.columns);
    return is_packed ? std::max<std::int64_t>(fitting, 1) : 1;
}

}  // namespace

std::vector<Range> split_evenly(std::int64_t size, std::int64_t most) {
    const std::int64_t count = ceil_div(size, most);
    std::vector<Range> ranges;
    for (std::int64_t index = 0, begin = 0; index < count; ++index) {
        const std::int64_t end = begin + size / count + (index < size % count ? 1 : 0);
        ranges.push_back({std::exchange(begin, end), end});
    }
    return ranges;
}

std::int64_t count_blocks(const MatrixShape& shape, const Config& of_type, bool is_packed) {
    const Hardware& keys = of_type.hardware;
    return ceil_div(shape.groups, groups_on_a_tile(shape, keys, is_packed)) *
           ceil_div(shape.rows, keys.tile_rows) * ceil_div(shape.columns, keys.tile_columns) *
           of_type.analog.weights.weight_slices;
}

BlockShape largest_block(const MatrixShape& shape, const Config& of_type, bool is_packed) {
    const Hardware& keys = of_type.hardware;
    return {ceil_div(shape.rows, ceil_div(shape.rows, keys.tile_rows)),
            ceil_div(shape.columns, ceil_div(shape.columns, keys.tile_columns)),
            std::min(groups_on_a_tile(shape, keys, is_packed), shape.groups)};
}

// Blocks that add into the same outputs are neighbours, so most partial sums stay in a cluster.
std::vector<Block> split_into_blocks(const MatrixShape& shape, const Config& of_type,
                                     bool is_packed) {
    const Hardware& keys = of_type.hardware;
    const std::int64_t packed = groups_on_a_tile(shape, keys, is_packed);
    const std::vector<Range> all_columns = split_evenly(shape.columns, keys.tile_columns);
    const std::vector<Range> all_rows = split_evenly(shape.rows, keys.tile_rows);
    std::vector<Block> blocks;
    for (std::int64_t group = 0; group < shape.groups; group += packed) {
        const std::int64_t groups = std::min(packed, shape.groups - group);
        for (const Range columns : all_columns) {
            for (const Range rows : all_rows) {
                const std::int64_t input = group * shape.rows + rows.begin;
                const std::int64_t output = group * shape.columns + columns.begin;
                for (std::int64_t slice = 0; slice < of_type.analog.weights.weight_slices;
                     ++slice) {
                    blocks.push_back({{rows.size(), columns.size(), groups},
                                      group,
                                      rows,
                                      columns,
                                      slice,
                                      {input, input + groups * rows.size()},
                                      {output, output + groups * columns.size()}});
                }
            }
        }
    }
    return blocks;
}

Mapping list_matrices(const MappingProblem& problem) {
    const Graph& graph = problem.graph;
    Mapping mapping;
    std::map<ParameterId, std::size_t> known;
    mapping.matrix_of.resize(graph.nodes.size());
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        const auto shape = node.op->matrix();
        if (!shape) {
            continue;
        }
        const Layer& layer = problem.layer_of(id);
        const auto [entry, is_new] = known.emplace(node.parameters[0], mapping.matrices.size());
        if (is_new) {
            mapping.matrices.push_back(
                {.parameter = node.parameters[0], .shape = *shape, .origin = layer.origin});
        }
        MappedMatrix& matrix = mapping.matrices[entry->second];
        const Layer& first = problem.layer_of(is_new ? id : matrix.users[0]);
        if (matrix.shape != *shape || first.placement != layer.placement ||
            first.tile_type.value_or(0) != layer.tile_type.value_or(0) ||
            first.adc_bits != layer.adc_bits || first.dac_bits != layer.dac_bits) {
            throw InputError(layer.origin,
                             fmt::format("layers {} and {} share weights, but differ in "
                                         "placement, precision, groups or direction",
                                         in_quotes(first.name), in_quotes(layer.name)));
        }
        matrix.users.push_back(id);
        matrix.vectors_per_sample += node.op->firings();
        mapping.matrix_of[id] = entry->second;
    }
    return mapping;
}

Recipe recipe_of_config(const MappingProblem& problem) {
    const MappingOptions& options = problem.config.mapping;
    Recipe recipe{.nodes = std::vector<NodeRecipe>(problem.graph.nodes.size())};
    for (const MappedMatrix& matrix : list_matrices(problem).matrices) {
        const Layer& layer = problem.layer_of(matrix.users[0]);
        MatrixRecipe& own =
            recipe.matrices.emplace_back(MatrixRecipe{.is_packed = options.pack_groups,
                                                      .shares = options.shares_tiles,
                                                      .origin = layer.origin});
        if (layer.placement == Placement::analog) {
            own.type = layer.tile_type.value_or(0);
        }
    }
    return recipe;
}

bool may_be_copied(const Graph& graph, const MappedMatrix& matrix) {
    return std::ranges::none_of(matrix.users, [&](NodeId user) {
        const Operator& op = *graph.nodes[user].op;
        return op.is_recurrent() || op.output_reach().kind != Reach::Kind::same;
    });
}

bool allows_type(const Layer& layer, std::optional<std::size_t> type) {
    if (layer.placement == Placement::digital) {
        return !type;
    }
    if (layer.tile_type) {
        return type == layer.tile_type;
    }
    return type || !(layer.is_pinned || layer.adc_bits || layer.dac_bits);
}

bool drops_analog_pin(const MappingProblem& problem, const Layer& layer,
                      std::optional<std::size_t> type) {
    return type && problem.is_digital(*type) &&
           (layer.adc_bits || layer.dac_bits || (layer.is_pinned && !problem.is_digital(0)));
}

bool has_own_buffer(const MappingProblem& problem, NodeId id) {
    const Graph& graph = problem.graph;
    std::set<TensorId> aliases{graph.nodes[id].output};
    for (NodeId later = id + 1; later < graph.nodes.size(); ++later) {
        const Node& node = graph.nodes[later];
        if (node.op->is_view() && aliases.contains(node.inputs[0])) {
            aliases.insert(node.output);
        }
    }
    const Operator& op = *graph.nodes[id].op;
    return !op.is_view() && !op.is_loss() &&
           (problem.task == Task::training ||
            std::ranges::none_of(graph.outputs,
                                 [&](TensorId out) { return aliases.contains(out); }));
}

}  // namespace crosstile
