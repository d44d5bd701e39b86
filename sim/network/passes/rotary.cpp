#include "sim/network/ops/rotary.h"

#include "sim/network/passes/arithmetic.h"
#include "sim/network/passes/heads.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

/// The first or the second half of the last axis.
Pattern half_of(const Pattern& whole, std::int64_t half) {
    return Pattern::op("select", {whole}).where([half](const Graph& graph, const Node& node) {
        const Shape& shape = graph.tensors[node.inputs[0]].type.shape;
        Shape wanted(static_cast<std::size_t>(shape.back() / 2));
        std::iota(wanted.begin(), wanted.end(), half * shape.back() / 2);
        const std::vector<AxisPick>& picks = static_cast<const Select&>(*node.op).picks();
        bool fits = shape.back() % 2 == 0;
        for (std::size_t axis = 0; axis < picks.size(); ++axis) {
            fits = fits && picks[axis].axis == axis &&
                   picks[axis].coordinates == (axis + 1 == picks.size() ? wanted : Shape());
        }
        return fits;
    });
}

Operand table_of(const Node& product) {
    return operand_of(product, operand_of(product, 0).is_parameter ? 0 : 1);
}

/// Exporters store the tables as they store weights, but trained factors would not lie on a circle.
bool are_angles(const Parameter& cosines, const Parameter& sines) {
    if (cosines.is_missing || sines.is_missing) {
        return true;
    }
    const std::vector<float> x = known_values(cosines);
    const std::vector<float> y = known_values(sines);
    bool is_circle = !x.empty() && x.size() == y.size();
    for (std::size_t index = 0; is_circle && index < x.size(); ++index) {
        is_circle = std::abs(std::hypot(x[index], y[index]) / std::hypot(x[0], y[0]) - 1) < 0.02F;
    }
    return is_circle;
}

/// Positions come just before the features, or before the heads that do. The table may also differ
/// along the first axis, if that counts the sequences.
std::optional<std::size_t> position_axis(const Shape& shape, Shape table) {
    table.insert(table.begin(), shape.size() - table.size(), 1);
    for (std::size_t back = 2; back <= std::min<std::size_t>(shape.size(), 3); ++back) {
        const std::size_t axis = shape.size() - back;
        Shape wanted(shape.size(), 1);
        wanted[0] = shape.size() == 4 ? table[0] : 1;
        wanted[axis] = shape[axis];
        wanted.back() = shape.back();
        if (table == wanted) {
            return axis;
        }
    }
    return std::nullopt;
}

}  // namespace

std::int64_t recognise_rotary(Graph& graph, const PassOptions& /*options*/) {
    const Pattern x = Pattern::any();
    const Pattern turned =
        Pattern::op("concat", {Pattern::op("negate", {half_of(x, 1)}), half_of(x, 0)});
    const Pattern along = Pattern::op("multiply", {x});
    const Pattern across = Pattern::op("multiply", {turned});
    const Pattern sum = Pattern::op("add", {along, across}).commuting();
    return rewrite_all(graph, sum, [&](Match& match) -> std::optional<TensorId> {
        GraphBuilder& builder = match.builder;
        const TensorType type = builder.type(match.tensor(sum));
        const Shape& shape = type.shape;
        const Operand cosines = table_of(match[along]);
        const Operand sines = table_of(match[across]);
        const std::optional<std::size_t> axis = position_axis(shape, cosines.shape);
        if (!axis || cosines.shape != sines.shape || builder.shape(match.tensor(x)) != shape ||
            builder.shape(match.tensor(turned)) != shape ||
            !are_angles(graph.parameters[cosines.id], graph.parameters[sines.id])) {
            return std::nullopt;
        }
        Shape stack(shape.begin(), shape.end() - 1);
        stack.erase(stack.begin() + static_cast<std::ptrdiff_t>(*axis));
        const std::int64_t heads = stack.empty() ? 1 : stack.back();
        std::optional<HeadSource> source =
            HeadFinder(match, match.tensor(x), stack, *axis, shape.size() - 1, Through::selections)
                .find(element_count(stack) / heads, 1);
        if (!source) {
            return std::nullopt;
        }
        if (builder.type(source->tensor).width() != heads * shape.back() ||
            (heads > 1 && source->grid.heads.stride != shape.back())) {
            source->columns.reset();  // the heads do not fill their vectors in order
        }
        graph.parameters[cosines.id].trainable = graph.parameters[sines.id].trainable = false;
        const TensorId rows =
            add_rotary(builder, add_rows(builder, *source), heads, cosines.id, sines.id);
        return *axis + 2 == shape.size()
                   ? add_head_stack(builder, rows, type)
                   : stream_along(builder, add_reshape(builder, rows, shape), type.vector_axis);
    });
}

}  // namespace crosstile
