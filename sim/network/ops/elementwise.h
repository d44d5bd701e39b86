#pragma once

#include "sim/network/ops/vector_operator.h"

namespace crosstile {

/// A tensor, or a parameter seen under some shape.
struct Operand {
    bool is_parameter = false;
    std::size_t id = 0;
    Shape shape;

    static Operand tensor(TensorId id) { return {false, id, {}}; }
    static Operand parameter(ParameterId id, Shape shape) { return {true, id, std::move(shape)}; }
};

struct ElementwiseFunction {
    std::string_view name;
    std::size_t arity;
    Ops forward;
    Ops backward;
    float (*value)(const float* operands);
    /// Null if the result does not vary smoothly with any operand.
    float (*slope)(const float* operands, std::size_t which);
    bool slope_needs_operands;
};

/// With the sign of the divisor, as Python's % has it.
double floored_remainder(double dividend, double divisor);

/// Null if there is none of that name.
const ElementwiseFunction* find_elementwise(std::string_view name);

/// A function of one to three operands, which broadcast as in NumPy.
class Elementwise : public VectorOperator {
public:
    struct Slot {
        bool is_parameter = false;
        std::size_t index = 0;  ///< Among the node's inputs or parameters.
        TensorType type;
        Shape strides;  ///< Along the output's axes.
    };

    Elementwise(const ElementwiseFunction& function, TensorType output, std::vector<Slot> slots)
        : VectorOperator(std::move(output)), function_(function), slots_(std::move(slots)) {}

    [[nodiscard]] std::string_view name() const override { return function_.name; }
    [[nodiscard]] Reach input_reach(std::size_t input) const override;
    [[nodiscard]] Work work(Task task) const override;
    [[nodiscard]] TrainingNeeds training_needs() const override {
        return {.inputs = function_.slope_needs_operands};
    }
    [[nodiscard]] bool passes_gradient(std::size_t /*input*/) const override {
        return function_.slope != nullptr;
    }
    [[nodiscard]] bool shares_gradient() const override;
    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override;
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override;

    [[nodiscard]] const ElementwiseFunction& function() const { return function_; }
    [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }

private:
    const ElementwiseFunction& function_;
    std::vector<Slot> slots_;
};

/// Whether an Elementwise node has one tensor, and one parameter with a value for each element of a
/// vector.
bool is_per_channel(const Graph& graph, const Node& node);

/// With parameters alone, the result is those parameters streamed out for each sample.
TensorId add_elementwise(GraphBuilder& builder, std::string_view function,
                         const std::vector<Operand>& operands);

}  // namespace crosstile
