#include <cmath>

#include "models/analog/random.h"
#include "sim/network/graph/pattern.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/attention.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/ops/vector_norm.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

Attributes scaling_of(const Node& node) {
    return static_cast<const Activation&>(*node.op).attributes();
}

Pattern scaling(const Pattern& input, const std::function<bool(Attributes)>& holds) {
    return Pattern::op("scale", {input})
        .with_one_reader()
        .where([holds](const Graph&, const Node& node) { return holds(scaling_of(node)); });
}

Pattern with_scalar(const char* name, const Pattern& input) {
    return Pattern::op(name, {input})
        .with_one_reader()
        .where([](const Graph& graph, const Node& node) {
            return node.parameters.size() == 1 && scalar_of(graph, node.parameters[0]) &&
                   static_cast<const Elementwise&>(*node.op).slots()[1].is_parameter;
        });
}

Pattern mean_of_last_axis(const Pattern& input) {
    return Pattern::op("reduce_mean", {input})
        .with_one_reader()
        .where([](const Graph& graph, const Node& node) {
            return static_cast<const Reduce&>(*node.op).axes() ==
                   std::vector{graph.tensors[node.output].type.shape.size() - 1};
        });
}

/// A tensor of [positions, heads x width], and a factor, that reshapes and transposes have made
/// into an operand of one of attention's products.
struct SplitIntoHeads {
    TensorId source;
    double factor;
};

/// `operand` is [heads, positions, width], or with `is_transposed` has its last two axes swapped.
/// Some of its elements are followed back, which tells any two such rearrangements apart.
std::optional<SplitIntoHeads> find_split(const Match& match, TensorId operand, bool is_transposed) {
    const TensorType type = match.builder.type(operand);
    const std::int64_t rows = type.shape[type.shape.size() - 2];
    const std::int64_t columns = type.shape.back();
    const std::int64_t features = type.elements() / (is_transposed ? columns : rows);
    Shape offsets;
    Shape expected;
    for (std::int64_t probe = 0; probe < 64; ++probe) {
        const auto index = static_cast<std::int64_t>(RandomKey(1).bits(probe) %
                                                     static_cast<std::uint64_t>(type.elements()));
        const std::int64_t head = index / (rows * columns);
        const std::int64_t row = index / columns % rows;
        offsets.push_back(storage_offset(type, index));
        expected.push_back(is_transposed ? index % columns * features + head * rows + row
                                         : row * features + head * columns + index % columns);
    }
    std::optional<SplitIntoHeads> found;
    double factor = 1;
    for (int depth = 0; depth < 12; ++depth) {
        const TensorType here = match.builder.type(operand);
        if (offsets == expected && here.shape.size() >= 2 && here.shape.back() == features &&
            here.vector_axis + 1 == here.shape.size() &&
            here.shape[here.shape.size() - 2] == here.vectors()) {
            found = {operand, factor};
        }
        const Node* node = match.rewriter.writer_of(operand);
        const std::string_view name = node == nullptr ? "" : node->op->name();
        if (name == "scale" && scaling_of(*node).b == 0) {
            factor *= scaling_of(*node).a;
        } else if (name == "reshape" || name == "transpose") {
            for (std::int64_t& offset : offsets) {
                offset = static_cast<const Rearrangement&>(*node->op)
                             .source(offset / here.width(), offset % here.width())
                             .offset;
            }
        } else {
            break;
        }
        operand = node->inputs[0];
    }
    return found;
}

/// The mask of a node that adds one to `scores`, unless it is trained.
std::optional<TensorId> mask_of(const Match& match, const Node& sum, TensorId scores) {
    if (sum.inputs.size() == 2) {
        const TensorId mask = sum.inputs[sum.inputs[0] == scores ? 1 : 0];
        return match.rewriter.depends_on_weights(mask) ? std::nullopt : std::optional(mask);
    }
    const auto& slots = static_cast<const Elementwise&>(*sum.op).slots();
    if (match.builder.graph().parameters[sum.parameters[0]].trainable) {
        return std::nullopt;
    }
    return add_elementwise(
        match.builder, "copy",
        {Operand::parameter(sum.parameters[0], slots[slots[0].is_parameter ? 0 : 1].type.shape)});
}

}  // namespace

std::int64_t recognise_gelu(Graph& graph, const PassOptions& options) {
    const Pattern x = Pattern::any();
    const Pattern erf =
        Pattern::op("erf", {scaling(x,
                                    [](Attributes by) {
                                        return std::abs(by.a - 0.70710678F) < 1e-6F && by.b == 0;
                                    })})
            .with_one_reader();
    const Pattern gate = scaling(erf, [](Attributes by) { return by.a == by.b; });
    const Pattern scaled = scaling(x, [](Attributes by) { return by.b == 0; });
    const Pattern product =
        Pattern::op("multiply", {gate, Pattern::either({x, scaled})}).commuting();
    const std::int64_t found = rewrite_all(graph, product, [&](Match& match) {
        const float factor = 2 * scaling_of(match[gate]).a *
                             (match.has(scaled) ? scaling_of(match[scaled]).a : 1.0F);
        const TensorId gelu = add_activation(match.builder, match.tensor(x), "gelu");
        return factor == 1 ? gelu
                           : add_activation(match.builder, gelu, "scale", Attributes{factor, 0});
    });
    if (found > 0) {
        fold_scalars(graph, options);  // the half may come after the product
    }
    return found;
}

std::int64_t recognise_layer_norm(Graph& graph, const PassOptions& /*options*/) {
    const Pattern x = Pattern::any();
    const Pattern centred = Pattern::op("subtract", {x, mean_of_last_axis(x)});
    const Pattern power =
        with_scalar("power", centred).where([](const Graph& whole, const Node& node) {
            return scalar_of(whole, node.parameters[0]) == 2.0F;
        });
    const Pattern padded = scaling(
        mean_of_last_axis(Pattern::either({power, Pattern::op("multiply", {centred, centred})})),
        [](Attributes by) { return by.a == 1; });
    const Pattern unit = Pattern::op("divide", {centred, Pattern::op("sqrt", {padded})});
    const auto over_last_axis = [](const Graph& whole, const Node& node) {
        const TensorType& type = whole.tensors[node.output].type;
        return type.vector_axis + 1 == type.shape.size() && is_per_channel(whole, node);
    };
    const Pattern scaled = Pattern::op("multiply", {unit}).where(over_last_axis);
    const Pattern shifted = Pattern::op("add", {scaled}).where(over_last_axis);
    const auto rewrite = [&](Match& match) {
        NormOptions options{scaling_of(match[padded]).b};
        for (const Pattern* part : {&scaled, &shifted}) {
            if (match.has(*part)) {
                options.parameters.push_back(match[*part].parameters[0]);
            }
        }
        return stream_along(match.builder,
                            add_layer_norm(match.builder, match.tensor(x), -1, options),
                            match.builder.type(match.tensor(unit)).vector_axis);
    };
    // The longest form first, or its beginning would be taken for the whole.
    std::int64_t found = 0;
    for (const Pattern& form : {shifted, scaled, unit}) {
        found += rewrite_all(graph, form, rewrite);
    }
    return found;
}

std::int64_t recognise_attention(Graph& graph, const PassOptions& /*options*/) {
    const Pattern queries = Pattern::any();
    const Pattern keys = Pattern::any();
    const Pattern values = Pattern::any();
    const Pattern product = Pattern::op("matmul", {queries, keys}).with_one_reader();
    const Pattern scaled = scaling(product, [](Attributes by) { return by.b == 0; });
    const Pattern divided = with_scalar("divide", product);
    const Pattern scores = Pattern::either({scaled, divided, product});
    const Pattern masked =
        Pattern::either({Pattern::op("add", {scores, Pattern::any()}).commuting(),
                         Pattern::op("add", {scores})})
            .with_one_reader();
    const Pattern shares =
        Pattern::op("softmax", {Pattern::either({masked, scores})}).with_one_reader();
    const Pattern mixed = Pattern::op("matmul", {shares, values});
    return rewrite_all(graph, mixed, [&](Match& match) -> std::optional<TensorId> {
        GraphBuilder& builder = match.builder;
        const Shape shape = builder.shape(match.tensor(mixed));
        const std::int64_t positions = shape[shape.size() - 2];
        const std::int64_t heads = element_count(shape) / (positions * shape.back());
        const auto heads_of = [&](const Pattern& part) {
            const Shape own = builder.shape(match.tensor(part));
            return element_count(own) / (own[own.size() - 2] * own.back());
        };
        const auto q = find_split(match, match.tensor(queries), false);
        const auto k = find_split(match, match.tensor(keys), true);
        const auto v = find_split(match, match.tensor(values), false);
        if (!q || !k || !v || v->factor != 1 || heads_of(queries) != heads ||
            heads_of(keys) != heads || heads_of(values) != heads ||
            (shape.size() > 2 && shape[shape.size() - 3] != heads) ||
            builder.type(match.tensor(shares)) != builder.type(match.tensor(product))) {
            return std::nullopt;
        }
        std::vector<TensorId> inputs{q->source, k->source, v->source};
        if (match.has(masked)) {
            const auto mask = mask_of(match, match[masked], match.tensor(scores));
            if (!mask) {
                return std::nullopt;
            }
            inputs.push_back(*mask);
        }
        const double factor =
            match.has(scaled)
                ? scaling_of(match[scaled]).a
                : (match.has(divided)
                       ? 1 / scalar_of(graph, match[divided].parameters[0]).value_or(1)
                       : 1);
        // Heads go back to the front, where the graph's own transposes then cancel this one.
        Shape split = shape;
        Shape order(shape.size());
        std::iota(order.begin(), order.end(), 0);
        if (shape.size() > 2) {
            std::swap(split[shape.size() - 2], split[shape.size() - 3]);
            std::swap(order[shape.size() - 2], order[shape.size() - 3]);
        }
        const TensorId result = add_reshape(
            builder, add_attention(builder, inputs, {heads, factor * q->factor * k->factor}),
            split);
        return stream_along(builder, add_transpose(builder, result, order), shape.size() - 1);
    });
}

}  // namespace crosstile
