#include <fmt/format.h>

#include <algorithm>

#include "sim/network/ops/matrix_product.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/passes/origins.h"
#include "sim/network/passes/passes.h"

// nn.MultiheadAttention stores its projections as one matrix, and stacks their results as
// [projections, positions, sequences, features] before it takes them apart.

namespace crosstile {
namespace {

/// Which entry of such a stack the node takes.
std::optional<std::int64_t> projection_taken(const Graph& graph, const Node& node) {
    if (node.op->name() != "select") {
        return std::nullopt;
    }
    Shape shape = graph.tensors[node.inputs[0]].type.shape;
    const std::int64_t projections = std::exchange(shape[0], 1);
    const std::vector<AxisPick>& picks = static_cast<const Select&>(*node.op).picks();
    const bool fits = shape.size() == 4 && (projections == 2 || projections == 3) &&
                      graph.tensors[node.output].type == TensorType{shape, 3} &&
                      std::all_of(picks.begin() + 1, picks.end(),
                                  [](const AxisPick& pick) { return pick.coordinates.empty(); });
    return fits && picks[0].axis == 0 && picks[0].coordinates[0] >= 0
               ? std::optional(picks[0].coordinates[0])
               : std::nullopt;
}

/// The linear layer whose outputs, and nothing else, `stack` holds in runs of one projection.
const Node* stacked_product(const Match& match, TensorId stack) {
    const TensorType type = match.builder.type(stack);
    const std::vector<Whereabouts> trail =
        follow_back(match, {stack, probes_below(type.elements())}, Through::reorderings);
    const Node* node = match.rewriter.writer_of(trail.back().tensor);
    const auto* product =
        node == nullptr ? nullptr : dynamic_cast<const MatrixProduct*>(node->op.get());
    const std::int64_t width = type.width();
    bool fits = product != nullptr && !product->input.window && !product->output.window &&
                !product->has_scale && product->output.type.width() == type.shape[0] * width &&
                std::all_of(trail.begin() + 1, trail.end(), [&](const Whereabouts& place) {
                    return match.rewriter.readers_of(place.tensor) == 1;
                });
    const std::int64_t each = type.elements() / type.shape[0];
    for (std::size_t probe = 0; fits && probe < trail[0].offsets.size(); ++probe) {
        const std::int64_t at = trail[0].offsets[probe];
        fits = trail.back().offsets[probe] ==
               (at % each / width * type.shape[0] + at / each) * width + at % width;
    }
    return fits ? node : nullptr;
}

/// Parts that are wider than a tile fill their tiles about as the whole does.
bool saves_rounds(const PassOptions& options, std::int64_t whole, std::int64_t part) {
    if (part > options.tile_columns) {
        return false;
    }
    const std::int64_t per_tile = ceil_div(whole, ceil_div(whole, options.tile_columns));
    return ceil_div(part, options.adcs_per_tile) < ceil_div(per_tile, options.adcs_per_tile);
}

/// One of `count` equal parts of a parameter along `axis`.
Parameter part_of(const Parameter& whole, std::size_t axis, std::int64_t count, std::int64_t part) {
    Parameter own = whole;
    own.name = fmt::format("{}.{}", whole.name, part);
    own.shape[axis] /= count;
    own.is_derived = true;
    own.load = [load = whole.load, run = own.shape[axis] * row_major_strides(own.shape)[axis],
                count, part] {
        const std::vector<float> all = load();
        std::vector<float> values;
        for (std::int64_t at = part * run; at < std::ssize(all); at += count * run) {
            values.insert(values.end(), all.begin() + at, all.begin() + at + run);
        }
        return values;
    };
    return own;
}

}  // namespace

std::int64_t split_projections(Graph& graph, const PassOptions& options) {
    std::vector<bool> is_used_whole(graph.tensors.size(), false);
    for (const Node& node : graph.nodes) {
        for (const TensorId input : node.inputs) {
            is_used_whole[input] = is_used_whole[input] || !projection_taken(graph, node);
        }
    }
    for (const TensorId output : graph.outputs) {
        is_used_whole[output] = true;
    }
    std::map<std::pair<ParameterId, std::int64_t>, ParameterId> parts;  // layers may share weights
    const Pattern stack = Pattern::any();
    const Pattern taken = Pattern::op("select", {stack});
    return rewrite_all(graph, taken, [&](Match& match) -> std::optional<TensorId> {
        GraphBuilder& builder = match.builder;
        const std::optional<std::int64_t> part = projection_taken(graph, match[taken]);
        const bool is_parted = part && match.tensor(stack) < is_used_whole.size() &&
                               !is_used_whole[match.tensor(stack)];
        const Node* found = is_parted ? stacked_product(match, match.tensor(stack)) : nullptr;
        const std::int64_t columns = found == nullptr ? 0 : builder.type(found->output).width();
        if (!part || found == nullptr || !graph.parameters[found->parameters[0]].load ||
            !saves_rounds(options, columns, builder.type(match.tensor(stack)).width())) {
            return std::nullopt;
        }
        if (const Parameter& whole = graph.parameters[found->parameters[0]];
            !whole.input_range_file.empty() || !whole.out_scale_file.empty()) {
            return std::nullopt;  // its ranges and scales were learnt on the tiles of the whole
        }
        const Node product = *found;
        const bool is_row_major = static_cast<const MatrixProduct&>(*product.op).is_row_major;
        const auto own = [&](ParameterId whole, std::size_t axis) {
            const auto [entry, is_new] = parts.try_emplace({whole, *part});
            if (is_new) {
                entry->second = builder.add_parameter(part_of(
                    graph.parameters[whole], axis, builder.shape(match.tensor(stack))[0], *part));
            }
            return entry->second;
        };
        Weights weights{own(product.parameters[0], is_row_major ? 1 : 0)};
        if (product.parameters.size() > 1) {
            const ParameterId bias = product.parameters[1];
            weights.bias = own(bias, graph.parameters[bias].shape.size() - 1);
        }
        builder.resume_layer(product.layer);
        return add_reshape(builder, add_linear(builder, product.inputs[0], weights, is_row_major),
                           builder.shape(match.tensor(taken)));
    });
}

}  // namespace crosstile
