#pragma once

#include <cmath>

#include "sim/network/ops/vector_operator.h"

namespace crosstile {

inline float logistic(float x) { return 1 / (1 + std::exp(-x)); }

/// A function's two attributes, such as a slope or a pair of bounds.
struct Attributes {
    float a = 0.0F;
    float b = 0.0F;
};

struct ActivationFunction {
    std::string_view name;
    Ops forward;
    Ops backward;
    void (*apply)(const float* x, float* y, std::int64_t count, Attributes attributes);
    /// Null for a function that is flat almost everywhere.
    void (*slope)(const float* kept, float* slopes, std::int64_t count, Attributes attributes);
    bool keeps_output;  ///< `slope` is given the output, not the input.
    std::string_view a_key;
    std::string_view b_key;
    Attributes defaults;
};

const std::vector<ActivationFunction>& activation_functions();
/// Null if there is none of that name.
const ActivationFunction* find_activation(std::string_view name);

/// A function of each element alone.
class Activation : public VectorOperator {
public:
    Activation(const ActivationFunction& function, TensorType type, Attributes attributes)
        : VectorOperator(std::move(type)), function_(function), attributes_(attributes) {}

    [[nodiscard]] std::string_view name() const override { return function_.name; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const Ops scaling{.add = attributes_.b == 0 ? 0 : 1,
                          .multiply = attributes_.a == 1 ? 0 : 1};
        return {.forward = (name() == "scale" ? scaling : function_.forward).times(width()),
                .backward = function_.backward.times(width())};
    }
    [[nodiscard]] TrainingNeeds training_needs() const override {
        return {.inputs = !function_.keeps_output, .output = function_.keeps_output};
    }
    [[nodiscard]] bool passes_gradient(std::size_t /*input*/) const override {
        return function_.slope != nullptr;
    }
    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override;
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override;
    void forward_run(const KernelSetup& setup, const Sample& sample, Range firings) const override;
    void backward_run(const KernelSetup& setup, const Sample& sample, Range firings) const override;

    [[nodiscard]] Attributes attributes() const { return attributes_; }

private:
    const ActivationFunction& function_;
    Attributes attributes_;
};

TensorId add_activation(GraphBuilder& builder, TensorId input, std::string_view function,
                        std::optional<Attributes> attributes = std::nullopt);

}  // namespace crosstile
