#include "sim/network/ops/elementwise.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace crosstile {
namespace {

using In = const float*;

float truth(bool holds) { return holds ? 1.0F : 0.0F; }

const std::vector<ElementwiseFunction>& elementwise_functions() {
    constexpr Ops one_compare{.compare = 1};
    static const std::vector<ElementwiseFunction> table{
        {"copy", 1, {}, {}, [](In v) { return v[0]; }, [](In, std::size_t) { return 1.0F; }, false},
        {"add",
         2,
         {.add = 1},
         {},
         [](In v) { return v[0] + v[1]; },
         [](In, std::size_t) { return 1.0F; },
         false},
        {"subtract",
         2,
         {.add = 1},
         {.add = 1},
         [](In v) { return v[0] - v[1]; },
         [](In, std::size_t which) { return which == 0 ? 1.0F : -1.0F; },
         false},
        {"multiply",
         2,
         {.multiply = 1},
         {.multiply = 2},
         [](In v) { return v[0] * v[1]; },
         [](In v, std::size_t which) { return v[1 - which]; },
         true},
        {"divide",
         2,
         {.divide = 1},
         {.multiply = 1, .divide = 2},
         [](In v) { return v[0] / v[1]; },
         [](In v, std::size_t which) { return which == 0 ? 1 / v[1] : -v[0] / (v[1] * v[1]); },
         true},
        {"power",
         2,
         {.special = 1},
         {.multiply = 2, .special = 1},
         [](In v) { return std::pow(v[0], v[1]); },
         [](In v, std::size_t which) {
             return which == 0 ? v[1] * std::pow(v[0], v[1] - 1)
                               : std::pow(v[0], v[1]) * std::log(v[0]);
         },
         true},
        {"remainder",
         2,
         {.add = 2, .multiply = 1, .divide = 1},
         {.add = 1, .multiply = 1, .divide = 1},
         [](In v) { return std::fmod(v[0], v[1]); },
         [](In v, std::size_t which) { return which == 0 ? 1.0F : -std::trunc(v[0] / v[1]); },
         true},
        {"modulo",
         2,
         {.add = 2, .multiply = 1, .divide = 1},
         {.add = 1, .multiply = 1, .divide = 1},
         [](In v) { return static_cast<float>(floored_remainder(v[0], v[1])); },
         [](In v, std::size_t which) { return which == 0 ? 1.0F : -std::floor(v[0] / v[1]); },
         true},
        {"maximum", 2, one_compare, one_compare, [](In v) { return std::max(v[0], v[1]); },
         [](In v, std::size_t which) { return truth((v[0] >= v[1]) == (which == 0)); }, true},
        {"minimum", 2, one_compare, one_compare, [](In v) { return std::min(v[0], v[1]); },
         [](In v, std::size_t which) { return truth((v[0] <= v[1]) == (which == 0)); }, true},
        {"prelu",
         2,
         {.compare = 1, .multiply = 1},
         {.compare = 1, .multiply = 2},
         [](In v) { return v[0] > 0 ? v[0] : v[0] * v[1]; },
         [](In v, std::size_t which) { return v[0] > 0 ? truth(which == 0) : v[1 - which]; },
         true},
        {"where", 3, one_compare, one_compare, [](In v) { return v[0] != 0 ? v[1] : v[2]; },
         [](In v, std::size_t which) { return truth(which == (v[0] != 0 ? 1U : 2U)); }, true},
        {"equal", 2, one_compare, {}, [](In v) { return truth(v[0] == v[1]); }, nullptr, false},
        {"less", 2, one_compare, {}, [](In v) { return truth(v[0] < v[1]); }, nullptr, false},
        {"less_or_equal",
         2,
         one_compare,
         {},
         [](In v) { return truth(v[0] <= v[1]); },
         nullptr,
         false},
        {"greater", 2, one_compare, {}, [](In v) { return truth(v[0] > v[1]); }, nullptr, false},
        {"greater_or_equal",
         2,
         one_compare,
         {},
         [](In v) { return truth(v[0] >= v[1]); },
         nullptr,
         false},
        {"and",
         2,
         one_compare,
         {},
         [](In v) { return truth(v[0] != 0 && v[1] != 0); },
         nullptr,
         false},
        {"or",
         2,
         one_compare,
         {},
         [](In v) { return truth(v[0] != 0 || v[1] != 0); },
         nullptr,
         false},
        {"xor",
         2,
         one_compare,
         {},
         [](In v) { return truth((v[0] != 0) != (v[1] != 0)); },
         nullptr,
         false},
        // Rounds to a grid with the second operand as its step; the gradient goes straight through.
        {"round_to",
         2,
         {.multiply = 2},
         {},
         [](In v) { return std::nearbyint(v[0] / v[1]) * v[1]; },
         [](In, std::size_t which) { return truth(which == 0); },
         false}};
    return table;
}

/// Where each operand's elements are for one firing.
struct Cursor {
    std::array<const float*, 3> values{};
    std::array<std::int64_t, 3> offsets{};
    std::array<std::int64_t, 3> steps{};
    std::size_t arity = 0;

    Cursor(const Elementwise& op, const TensorType& output, const KernelSetup& setup,
           const Sample& sample, std::int64_t firing) {
        for (const Elementwise::Slot& slot : op.slots()) {
            values.at(arity) =
                slot.is_parameter ? values_of(setup, slot.index) : sample.inputs[slot.index];
            offsets.at(arity) = offset_of_vector(output, firing, slot.strides);
            steps.at(arity++) = slot.strides[output.vector_axis];
        }
    }

    [[nodiscard]] std::array<float, 3> at(std::int64_t element) const {
        std::array<float, 3> operands{};
        for (std::size_t which = 0; which < arity; ++which) {
            operands[which] = values[which] == nullptr
                                  ? 0.0F
                                  : values[which][offsets[which] + element * steps[which]];
        }
        return operands;
    }
};

}  // namespace

double floored_remainder(double dividend, double divisor) {
    const double rest = std::fmod(dividend, divisor);
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

const ElementwiseFunction* find_elementwise(std::string_view name) {
    const auto& table = elementwise_functions();
    const auto found =
        std::find_if(table.begin(), table.end(), [&](const auto& row) { return row.name == name; });
    return found == table.end() ? nullptr : &*found;
}

Reach Elementwise::input_reach(std::size_t input) const {
    const Slot& slot = *std::find_if(slots_.begin(), slots_.end(), [&](const Slot& each) {
        return !each.is_parameter && each.index == input;
    });
    if (slot.type == output()) {
        return Reach::same();
    }
    const std::size_t axis = slot.type.vector_axis + output().shape.size() - slot.type.shape.size();
    if (axis != output().vector_axis &&
        (slot.type.width() > 1 || slot.strides[output().vector_axis] != 0)) {
        return Reach::scattered(slot.strides[output().vector_axis] == 0 ? 1 : width());
    }
    Reach reach = Reach::custom([this, &slot](std::int64_t firing) {
        const std::int64_t vector =
            offset_of_vector(output(), firing, slot.strides) / slot.type.width();
        return Span{vector, vector + 1, 1};
    });
    reach.is_held = true;
    return reach;
}

bool Elementwise::shares_gradient() const {
    return function_.name == "add" &&
           std::all_of(slots_.begin(), slots_.end(), [&](const Slot& slot) {
               return !slot.is_parameter && slot.type == output();
           });
}

Work Elementwise::work(Task /*task*/) const {
    Ops backward = function_.backward;
    backward.add += std::count_if(slots_.begin(), slots_.end(),
                                  [](const Slot& slot) { return slot.is_parameter; });
    return {.forward = function_.forward.times(width()), .backward = backward.times(width())};
}

void Elementwise::forward(const KernelSetup& setup, const Sample& sample,
                          std::int64_t firing) const {
    const Cursor cursor(*this, output(), setup, sample, firing);
    float* out = sample.output + firing * width();
    if (function_.name == "add" && cursor.steps[0] == 1 &&
        cursor.steps[1] == 1) {  // every residual block
        std::transform(cursor.values[0] + cursor.offsets[0],
                       cursor.values[0] + cursor.offsets[0] + width(),
                       cursor.values[1] + cursor.offsets[1], out, std::plus<>());
        return;
    }
    for (std::int64_t element = 0; element < width(); ++element) {
        out[element] = function_.value(cursor.at(element).data());
    }
}

void Elementwise::backward(const KernelSetup& setup, const Sample& sample,
                           std::int64_t firing) const {
    const Cursor cursor(*this, output(), setup, sample, firing);
    for (std::size_t which = 0; which < slots_.size() && function_.slope != nullptr; ++which) {
        const Slot& slot = slots_[which];
        float* gradient =
            slot.is_parameter ? gradient_of(setup, slot.index) : sample.input_gradients[slot.index];
        for (std::int64_t element = 0; gradient != nullptr && element < width(); ++element) {
            gradient[cursor.offsets.at(which) + element * cursor.steps.at(which)] +=
                sample.output_gradient[firing * width() + element] *
                function_.slope(cursor.at(element).data(), which);
        }
    }
}

bool is_per_channel(const Graph& graph, const Node& node) {
    const TensorType& type = graph.tensors[node.output].type;
    if (node.inputs.size() != 1 || node.parameters.size() != 1 ||
        graph.tensors[node.inputs[0]].type != type) {
        return false;
    }
    const auto& slots = static_cast<const Elementwise&>(*node.op).slots();
    const Elementwise::Slot& slot = slots[slots[0].is_parameter ? 0 : 1];
    return slot.type.elements() == type.width() &&
           (type.width() == 1 || slot.strides[type.vector_axis] == 1);
}

TensorId add_elementwise(GraphBuilder& builder, std::string_view function,
                         const std::vector<Operand>& operands) {
    const ElementwiseFunction* row = find_elementwise(function);
    if (row == nullptr || row->arity != operands.size()) {
        throw ShapeError(fmt::format("{} cannot take {} operands", function, operands.size()));
    }
    std::vector<TensorId> inputs;
    std::vector<ParameterId> parameters;
    std::vector<Elementwise::Slot> slots;
    TensorType output{{1}};
    for (const Operand& operand : operands) {
        auto& ids = operand.is_parameter ? parameters : inputs;
        const Shape shape = operand.shape.empty() ? Shape{1} : operand.shape;
        slots.push_back({operand.is_parameter, ids.size(),
                         operand.is_parameter ? TensorType{shape, shape.size() - 1}
                                              : builder.type(operand.id)});
        ids.push_back(operand.id);
        if (operand.is_parameter &&
            element_count(shape) != element_count(builder.graph().parameters[operand.id].shape)) {
            throw ShapeError(fmt::format("expected {} to have the shape {}",
                                         builder.graph().parameters[operand.id].name,
                                         shape_text(shape)));
        }
        output.shape = broadcast_shape(output.shape, slots.back().type.shape);
    }
    // The largest tensor keeps its layout.
    output.vector_axis = output.shape.size() - 1;
    std::int64_t largest = 0;
    for (Elementwise::Slot& slot : slots) {
        slot.strides =
            broadcast_strides(slot.type.shape, storage_strides(slot.type), output.shape.size());
        if (!slot.is_parameter && slot.type.elements() > largest) {
            largest = slot.type.elements();
            output.vector_axis =
                slot.type.vector_axis + output.shape.size() - slot.type.shape.size();
        }
    }
    return builder.add_node(std::make_shared<Elementwise>(*row, output, slots), inputs, parameters);
}

}  // namespace crosstile
