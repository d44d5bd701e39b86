#include "sim/network/passes/masks.h"

#include <algorithm>

#include "sim/network/ops/rearrange.h"
#include "sim/network/passes/arithmetic.h"

namespace crosstile {
namespace {

/// Any score vanishes beside this, as it does where a fill overwrites it.
constexpr float overwriting_score = -1e30F;

/// Query q sees the keys from q + ahead - behind to q + ahead.
struct Band {
    std::int64_t ahead = 0;
    std::int64_t behind = 0;
    bool hides_for_good = true;  ///< By minus infinity.
};

/// What a stored mask adds to each score; empty if that is not known.
std::vector<float> stored_penalties(const Graph& graph, const Masking& step) {
    std::vector<float> values = step.mask.is_parameter
                                    ? known_values(graph.parameters[step.mask.id])
                                    : std::vector<float>();
    for (float& value : values) {
        if (step.kind != Masking::Kind::added) {
            value = (value != 0) == (step.kind == Masking::Kind::hides_where_true) ? step.fill : 0;
        }
        value *= static_cast<float>(step.factor);
    }
    return values;
}

std::optional<Band> as_band(const std::vector<float>& penalties, const Masking& step) {
    const std::int64_t keys = step.scores.back();
    const std::int64_t queries = step.scores[step.scores.size() - 2];
    const Shape& shape = step.mask.shape;
    if (penalties.empty() || shape.size() < 2 || shape.back() != keys ||
        shape[shape.size() - 2] != queries) {
        return std::nullopt;
    }
    const auto seen_by = [&](std::int64_t query) {
        const auto row = penalties.begin() + query * keys;
        return std::count(row, row + keys, 0.0F);
    };
    Band band{.ahead = keys - queries, .behind = seen_by(queries - 1) - 1};
    if (band.ahead < 0 || band.behind < 0) {
        return std::nullopt;
    }
    for (std::size_t index = 0; index < penalties.size(); ++index) {
        const auto at = static_cast<std::int64_t>(index);
        const std::int64_t age = at / keys % queries + band.ahead - at % keys;
        const bool is_seen = age >= 0 && age <= band.behind;
        if (!(is_seen ? penalties[index] == 0 : penalties[index] <= hidden_score)) {
            return std::nullopt;
        }
        band.hides_for_good = band.hides_for_good && (is_seen || std::isinf(penalties[index]));
    }
    return band;
}

/// The mask's shape as [sequences, heads, queries, keys], with 1 where it is broadcast.
std::optional<Shape> four_axes(Shape mask, const Shape& scores, std::int64_t sequences) {
    mask.insert(mask.begin(), scores.size() - mask.size(), 1);
    const Shape stack(scores.begin(), scores.end() - 2);
    const std::int64_t matrices = element_count({mask.begin(), mask.end() - 2});
    const std::int64_t heads = element_count(stack) / sequences;
    Shape shape{1, 1, mask[mask.size() - 2], mask.back()};
    if (matrices == 1 || matrices == element_count(stack)) {
        shape[0] = std::min(matrices, sequences);
        shape[1] = std::min(matrices, heads);
        return shape;
    }
    for (auto split = stack.begin(); split != stack.end(); ++split) {
        shape[0] = element_count({mask.begin(), mask.begin() + (split - stack.begin())});
        shape[1] = matrices / shape[0];
        if (element_count({stack.begin(), split}) == sequences &&
            (shape[0] == 1 || shape[0] == sequences) && (shape[1] == 1 || shape[1] == heads)) {
            return shape;
        }
    }
    return std::nullopt;
}

Shape without_ones(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

Operand fixed_number(GraphBuilder& builder, float number) {
    return Operand::parameter(builder.add_constant({1}, {number}), {1});
}

/// The step, done to the mask so far in place of the scores.
Operand replay(GraphBuilder& builder, const Masking& step, Operand mask,
               const std::optional<Operand>& so_far) {
    const auto apply = [&](std::string_view function, const std::vector<Operand>& operands) {
        return Operand::tensor(add_elementwise(builder, function, operands));
    };
    if (step.kind == Masking::Kind::added) {
        if (step.factor != 1) {
            mask =
                apply("multiply", {mask, fixed_number(builder, static_cast<float>(step.factor))});
        }
        return so_far ? apply("add", {*so_far, mask}) : mask;
    }
    const Operand fill = fixed_number(builder, std::min(step.fill, overwriting_score));
    const Operand kept = so_far ? *so_far : fixed_number(builder, 0);
    return step.kind == Masking::Kind::hides_where_true ? apply("where", {mask, fill, kept})
                                                        : apply("where", {mask, kept, fill});
}

}  // namespace

void freeze_masks(Graph& graph) {
    for (const Node& node : graph.nodes) {
        const bool chooses = node.op->name() == "where";
        if (!chooses && node.op->name() != "add") {
            continue;
        }
        for (const ParameterId id : node.parameters) {
            Parameter& parameter = graph.parameters[id];
            const std::vector<float> values =
                parameter.trainable ? known_values(parameter) : std::vector<float>();
            const auto zeros = std::count(values.begin(), values.end(), 0.0F);
            const auto hidden = std::count_if(values.begin(), values.end(),
                                              [](float value) { return value <= hidden_score; });
            if (zeros + hidden == std::ssize(values) && (hidden > 0 || (chooses && zeros > 0))) {
                parameter.trainable = false;
            }
        }
    }
}

void compute_masks_first(Graph& graph) {
    std::vector<bool> follows_matrix(graph.tensors.size(), false);
    for (const Node& node : graph.nodes) {
        follows_matrix[node.output] =
            node.op->matrix() || std::any_of(node.inputs.begin(), node.inputs.end(),
                                             [&](TensorId input) { return follows_matrix[input]; });
    }
    std::vector<bool> is_early(graph.tensors.size(), false);
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (node->op->name() == "attention" && node->inputs.size() > 3) {
            is_early[node->inputs[3]] = !follows_matrix[node->inputs[3]];
        }
        for (const TensorId input : node->inputs) {
            is_early[input] = is_early[input] || is_early[node->output];
        }
    }
    std::stable_partition(graph.nodes.begin(), graph.nodes.end(),
                          [&](const Node& node) { return is_early[node.output]; });
}

bool MaskBuilder::is_trained(const Match& match, const Operand& mask) const {
    return trains_ && (mask.is_parameter ? match.builder.graph().parameters[mask.id].trainable
                                         : match.rewriter.depends_on_weights(mask.id));
}

Operand MaskBuilder::narrowed(Match& match, const Operand& operand, int depth) {
    if (!operand.is_parameter) {
        const TensorId tensor = narrowed(match, operand.id, depth);
        return {false, tensor, match.builder.shape(tensor)};
    }
    const Parameter& parameter = match.builder.graph().parameters[operand.id];
    const std::vector<float> values =
        parameter.trainable ? std::vector<float>() : known_values(parameter);
    if (values.size() < 2 ||
        std::count(values.begin(), values.end(), values[0]) < std::ssize(values)) {
        return operand;
    }
    return Operand::parameter(fixed_number(match.builder, values[0]).id,
                              Shape(operand.shape.size(), 1));
}

TensorId MaskBuilder::narrowed_result(Match& match, const Node& node, int depth) {
    GraphBuilder& builder = match.builder;
    if (const auto* elementwise = dynamic_cast<const Elementwise*>(node.op.get())) {
        std::vector<Operand> operands;
        bool is_changed = false;
        for (std::size_t slot = 0; slot < elementwise->slots().size(); ++slot) {
            operands.push_back(narrowed(match, operand_of(node, slot), depth));
            is_changed = is_changed || operands.back().id != operand_of(node, slot).id;
        }
        return is_changed ? add_elementwise(builder, node.op->name(), operands) : node.output;
    }
    if (const auto* activation = dynamic_cast<const Activation*>(node.op.get())) {
        const TensorId input = narrowed(match, node.inputs[0], depth);
        return input == node.inputs[0]
                   ? node.output
                   : add_activation(builder, input, activation->name(), activation->attributes());
    }
    Shape shape = builder.shape(node.output);
    if (node.op->name() == "select") {
        const Shape before = builder.shape(node.inputs[0]);
        const std::vector<AxisPick>& picks = static_cast<const Select&>(*node.op).picks();
        for (std::size_t axis = 0; axis < picks.size(); ++axis) {
            const Shape& list = picks[axis].coordinates;
            const bool repeats =
                before[axis] == 1 && std::count(list.begin(), list.end(), 0) == std::ssize(list);
            if (picks[axis].axis != axis || (!list.empty() && !repeats)) {
                return node.output;
            }
        }
        return narrowed(match, node.inputs[0], depth);
    }
    if (node.op->name() != "reshape" ||
        without_ones(shape) != without_ones(builder.shape(node.inputs[0]))) {
        return node.output;
    }
    const TensorId input = narrowed(match, node.inputs[0], depth);
    const Shape before = builder.shape(node.inputs[0]);
    auto extent = shape.begin();
    for (std::size_t axis = 0; axis < before.size(); ++axis) {
        if (before[axis] > 1) {
            extent = std::find(extent, shape.end(), before[axis]);
            *extent++ = builder.shape(input)[axis];
        }
    }
    return input == node.inputs[0] ? node.output : add_reshape(builder, input, shape);
}

TensorId MaskBuilder::narrowed(Match& match, TensorId tensor, int depth) {
    constexpr int deepest = 20;
    const Node* writer = match.rewriter.writer_of(tensor);
    if (writer == nullptr || depth == deepest || match.rewriter.depends_on_weights(tensor)) {
        return tensor;
    }
    if (!narrowed_.contains(tensor)) {
        const TensorId result = narrowed_result(match, Node(*writer), depth + 1);
        narrowed_[tensor] = result;
    }
    return narrowed_.at(tensor);
}

bool MaskBuilder::apply(Match& match, const std::vector<Masking>& steps, std::int64_t sequences,
                        AttentionOptions& options, std::vector<TensorId>& inputs) {
    GraphBuilder& builder = match.builder;
    std::optional<Operand> sum;
    for (const Masking& step : steps) {
        const std::vector<float> penalties = stored_penalties(builder.graph(), step);
        const bool is_per_head =
            element_count(step.mask.shape) >
            sequences * step.scores.back() * step.scores[step.scores.size() - 2];
        // Zeros for each head may be a bias that training has yet to change.
        if (!penalties.empty() && !(is_per_head && is_trained(match, step.mask)) &&
            std::count(penalties.begin(), penalties.end(), 0.0F) == std::ssize(penalties)) {
            continue;
        }
        // Another mask may hide a whole row, and then what a finite one hid would show again.
        if (const std::optional<Band> band = as_band(penalties, step);
            band && !options.is_causal && (steps.size() == 1 || band->hides_for_good)) {
            options.is_causal = true;
            options.cached_keys = band->ahead;
            if (band->behind + 1 < step.scores.back()) {
                options.left_window = band->behind;
            }
            continue;
        }
        Operand mask = narrowed(match, step.mask, 0);
        const std::optional<Shape> shape = four_axes(mask.shape, step.scores, sequences);
        if (!shape || is_trained(match, step.mask)) {
            narrowed_.clear();
            return false;
        }
        if (!mask.is_parameter && mask.shape != *shape) {
            mask.id = add_reshape(builder, mask.id, *shape);
        }
        mask.shape = *shape;
        sum = replay(builder, step, mask, sum);
    }
    if (sum) {
        inputs.push_back(sum->is_parameter ? add_elementwise(builder, "copy", {*sum}) : sum->id);
    }
    return true;
}

}  // namespace crosstile
