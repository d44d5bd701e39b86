#include <algorithm>

#include "sim/network/ops/rearrange.h"
#include "sim/network/passes/origins.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

Shape stored_probes(const TensorType& type) {
    Shape offsets = probes_below(type.elements());
    for (std::int64_t& offset : offsets) {
        offset = storage_offset(type, offset);
    }
    return offsets;
}

/// The parts of a concat that `place` shows to lie side by side in each vector of `type`, as the
/// two directions of a recurrent layer do.
std::vector<TensorId> parts_side_by_side(const Match& match, const Whereabouts& place,
                                         const TensorType& type) {
    const Node* concat = match.rewriter.writer_of(place.tensor);
    if (concat == nullptr || concat->op->name() != "concat" ||
        type.vector_axis + 1 != type.shape.size()) {
        return {};
    }
    const TensorType part = match.builder.type(concat->inputs[0]);
    const std::int64_t width = part.width();
    const std::int64_t joined_width = match.builder.type(place.tensor).width();
    bool fits = part.vectors() == type.vectors() && part.vector_axis + 1 == part.shape.size() &&
                std::all_of(concat->inputs.begin(), concat->inputs.end(),
                            [&](TensorId input) { return match.builder.type(input) == part; });
    const Shape offsets = stored_probes(type);
    for (std::size_t probe = 0; fits && probe < offsets.size(); ++probe) {
        const std::int64_t element = offsets[probe] % type.width();
        const Rearrangement::Source source =
            static_cast<const Rearrangement&>(*concat->op)
                .source(place.offsets[probe] / joined_width, place.offsets[probe] % joined_width);
        fits = static_cast<std::int64_t>(source.input) == element / width &&
               source.offset == offsets[probe] / type.width() * width + element % width;
    }
    return fits ? concat->inputs : std::vector<TensorId>();
}

}  // namespace

std::int64_t join_reshapes(Graph& graph, const PassOptions& /*options*/) {
    const Pattern move = Pattern::op("reshape|transpose").where([](const Graph&, const Node& node) {
        return !node.op->is_view();
    });
    return rewrite_all(graph, move, [&](Match& match) -> std::optional<TensorId> {
        GraphBuilder& builder = match.builder;
        const TensorType type = builder.type(match.tensor(move));
        const std::vector<Whereabouts> trail =
            follow_back(match, {match.tensor(move), stored_probes(type)}, Through::reorderings);
        for (auto place = trail.rbegin(); place + 1 != trail.rend(); ++place) {
            const TensorType earlier = builder.type(place->tensor);
            if (earlier.width() == type.width() && place->offsets == trail[0].offsets &&
                place->offsets == stored_probes(earlier)) {
                const TensorId view = add_reshape(builder, place->tensor, type.shape);
                return builder.type(view) == type ? std::optional(view) : std::nullopt;
            }
        }
        std::vector<TensorId> parts = parts_side_by_side(match, trail.back(), type);
        if (parts.empty()) {
            return std::nullopt;
        }
        Shape shape = type.shape;
        shape.back() = builder.type(parts[0]).width();
        for (TensorId& part : parts) {
            part = add_reshape(builder, part, shape);
        }
        return stream_along(builder, add_concat(builder, parts, -1), type.vector_axis);
    });
}

}  // namespace crosstile
