#include "sim/network/graph/pattern.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/ops/vector_norm.h"
#include "sim/network/passes/arithmetic.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

/// An operator on `input` and a fixed number, which is its operand `slot`.
Pattern with_number(const char* name, const Pattern& input, std::size_t slot, float number) {
    return Pattern::op(name, {input}).where([=](const Graph& graph, const Node& node) {
        return scalar_of(graph, operand_of(node, slot)) == number;
    });
}

/// An export may drop the axis, and then put it back.
Pattern mean_of_last_axis(const Pattern& input) {
    const Pattern mean =
        Pattern::op("reduce_mean", {input}).where([](const Graph& graph, const Node& node) {
            return static_cast<const Reduce&>(*node.op).axes() ==
                   std::vector{graph.tensors[node.output].type.shape.size() - 1};
        });
    const Pattern restored = Pattern::op("reshape", {Pattern::op("reshape", {mean})})
                                 .where([](const Graph& graph, const Node& node) {
                                     return graph.tensors[node.output].type.shape.back() == 1;
                                 });
    return Pattern::either({mean, restored});
}

Pattern along_last_axis(const char* name, const Pattern& input) {
    return Pattern::op(name, {input}).where([](const Graph& graph, const Node& node) {
        const TensorType& type = graph.tensors[node.output].type;
        return type.vector_axis + 1 == type.shape.size() && is_per_channel(graph, node);
    });
}

std::int64_t recognise_norm(Graph& graph, bool is_centred) {
    const Pattern x = Pattern::any();
    // Exports of a variance centre x a second time.
    const auto deviations = [&] {
        return is_centred ? Pattern::op("subtract", {x, mean_of_last_axis(x)}) : x;
    };
    const Pattern base = deviations();
    const Pattern mean = mean_of_last_axis(
        Pattern::either({with_number("power", base, 1, 2), Pattern::op("multiply", {base, base})}));
    // A variance may also be multiplied by n, and divided by n less a correction of 0.
    const Pattern times = Pattern::op("scale", {mean});
    const Pattern over = Pattern::op("divide", {times});
    const Pattern padded = Pattern::op("scale", {Pattern::either({mean, over})});
    const Pattern root = Pattern::op("sqrt", {padded});
    const Pattern inverse =
        Pattern::either({Pattern::op("reciprocal", {root}), with_number("divide", root, 0, 1),
                         with_number("power", padded, 1, -0.5F)});
    const auto normalised = [&](const Pattern& numerator) {
        return Pattern::either({Pattern::op("divide", {numerator, root}),
                                Pattern::op("multiply", {numerator, inverse}).commuting()});
    };
    const Pattern unit = normalised(deviations());
    const Pattern early_scale = along_last_axis("multiply", deviations());
    const Pattern late_scale = along_last_axis("multiply", unit.with_one_reader());
    const Pattern scaled = Pattern::either({late_scale, normalised(early_scale)});
    const Pattern shifted = along_last_axis("add", scaled.with_one_reader());

    std::int64_t found = 0;
    // The longest form first, or its beginning would be taken for the whole.
    for (const Pattern& form : {shifted, scaled, unit}) {
        found += rewrite_all(graph, form, [&](Match& match) -> std::optional<TensorId> {
            const auto affine = [&](const Pattern& part) {
                return match.has(part) ? as_affine(graph, match[part]).value_or(Attributes{0, 0})
                                       : Attributes{1, 0};
            };
            if (std::abs(affine(times).a * affine(over).a * affine(padded).a - 1) > 1e-6F ||
                affine(times).b != 0) {
                return std::nullopt;
            }
            NormOptions options{affine(padded).b, is_centred};
            for (const Pattern* part : {&early_scale, &late_scale, &shifted}) {
                if (match.has(*part)) {
                    options.parameters.push_back(match[*part].parameters[0]);
                }
            }
            const TensorType type = match.builder.type(match.tensor(form));
            if (type.shape != match.builder.shape(match.tensor(x))) {
                return std::nullopt;
            }
            return stream_along(match.builder,
                                add_layer_norm(match.builder, match.tensor(x), -1, options),
                                type.vector_axis);
        });
    }
    return found;
}

}  // namespace

std::int64_t recognise_layer_norm(Graph& graph, const PassOptions& /*options*/) {
    return recognise_norm(graph, true);
}

std::int64_t recognise_rms_norm(Graph& graph, const PassOptions& /*options*/) {
    return recognise_norm(graph, false);
}

}  // namespace crosstile
