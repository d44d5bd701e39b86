#include "sim/network/ops/vector_norm.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

class LayerNorm : public VectorOperator {
public:
    LayerNorm(TensorType type, NormOptions options)
        : VectorOperator(std::move(type)), options_(std::move(options)) {}

    [[nodiscard]] std::string_view name() const override {
        return options_.is_centred ? "layer_norm" : "rms_norm";
    }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] TrainingNeeds training_needs() const override { return {.inputs = true}; }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const std::int64_t centring = options_.is_centred ? 2 : 0;
        const std::int64_t scale = has(0) ? 1 : 0;
        const std::int64_t bias = has(1) ? 1 : 0;
        Work work{.forward = Ops{.add = 1 + centring + bias, .multiply = 2 + scale}.times(width()),
                  .backward =
                      Ops{.add = 3 + 2 * centring + scale + bias, .multiply = 5 + 2 * scale}.times(
                          width())};
        work.forward[OpClass::divide] = work.backward[OpClass::divide] = 1;
        return work;
    }

    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        float* out = sample.output + firing * width();
        normalise(sample.inputs[0] + firing * width(), out);
        for (std::int64_t index = 0; has(0) && index < width(); ++index) {
            out[index] = out[index] * values_of(setup, 0)[index] +
                         (has(1) ? values_of(setup, 1)[index] : 0.0F);
        }
    }

    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override {
        std::vector<float> scratch(static_cast<std::size_t>(width()));
        float* unit = scratch.data();
        const double inverse = normalise(sample.inputs[0] + firing * width(), unit);
        const float* gradient = sample.output_gradient + firing * width();
        const auto scaled = [&](std::int64_t index) {
            return gradient[index] * (has(0) ? values_of(setup, 0)[index] : 1.0F);
        };
        double sum = 0;
        double correlation = 0;
        for (std::int64_t index = 0; index < width(); ++index) {
            sum += options_.is_centred ? scaled(index) : 0.0F;
            correlation += scaled(index) * unit[index];
            for (std::size_t parameter = 0; has(parameter); ++parameter) {
                if (float* to = gradient_of(setup, parameter)) {
                    to[index] += gradient[index] * (parameter == 0 ? unit[index] : 1.0F);
                }
            }
        }
        for (std::int64_t index = 0; sample.input_gradients[0] != nullptr && index < width();
             ++index) {
            sample.input_gradients[0][firing * width() + index] =
                static_cast<float>(inverse * (scaled(index) - (sum + unit[index] * correlation) /
                                                                  static_cast<double>(width())));
        }
    }

private:
    [[nodiscard]] bool has(std::size_t parameter) const {
        return parameter < options_.parameters.size();
    }

    /// Returns one over the deviation.
    double normalise(const float* x, float* unit) const {
        const auto count = static_cast<double>(width());
        const double mean =
            options_.is_centred ? std::accumulate(x, x + width(), 0.0) / count : 0.0;
        const double squares = std::accumulate(
            x, x + width(), 0.0,
            [mean](double sum, float value) { return sum + (value - mean) * (value - mean); });
        const double inverse = 1 / std::sqrt(squares / count + options_.epsilon);
        std::transform(x, x + width(), unit,
                       [&](float value) { return static_cast<float>((value - mean) * inverse); });
        return inverse;
    }

    NormOptions options_;
};

class Softmax : public VectorOperator {
public:
    Softmax(TensorType type, bool is_logarithmic)
        : VectorOperator(std::move(type)), is_logarithmic_(is_logarithmic) {}

    [[nodiscard]] std::string_view name() const override {
        return is_logarithmic_ ? "log_softmax" : "softmax";
    }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] TrainingNeeds training_needs() const override { return {.output = true}; }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.add = 2, .compare = 1, .multiply = 1, .special = 1}.times(width()),
                .backward = Ops{.add = 2, .multiply = 2}.times(width())};
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t firing) const override {
        const float* in = sample.inputs[0] + firing * width();
        float* out = sample.output + firing * width();
        const float log_sum = softmax(in, out, width());
        if (is_logarithmic_) {
            std::transform(in, in + width(), out,
                           [log_sum](float value) { return value - log_sum; });
        }
    }

    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t firing) const override {
        const float* out = sample.output + firing * width();
        const float* gradient = sample.output_gradient + firing * width();
        const auto shared = static_cast<float>(
            is_logarithmic_ ? std::accumulate(gradient, gradient + width(), 0.0)
                            : std::inner_product(gradient, gradient + width(), out, 0.0));
        for (std::int64_t index = 0; index < width(); ++index) {
            sample.input_gradients[0][firing * width() + index] =
                is_logarithmic_ ? gradient[index] - std::exp(out[index]) * shared
                                : out[index] * (gradient[index] - shared);
        }
    }

private:
    bool is_logarithmic_;
};

}  // namespace

float softmax(const float* x, float* y, std::int64_t count) {
    const float peak = *std::max_element(x, x + count);
    std::transform(x, x + count, y, [peak](float value) { return std::exp(value - peak); });
    const auto sum = static_cast<float>(std::accumulate(y, y + count, 0.0));
    std::transform(y, y + count, y, [sum](float value) { return value / sum; });
    return peak + std::log(sum);
}

TensorId add_layer_norm(GraphBuilder& builder, TensorId input, std::int64_t first_axis,
                        const NormOptions& options) {
    const Shape shape = builder.shape(input);
    const std::size_t axis = axis_of(first_axis, shape);
    if (axis + 1 < shape.size()) {
        Shape merged(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis));
        merged.push_back(-1);
        return add_reshape(
            builder, add_layer_norm(builder, add_reshape(builder, input, merged), -1, options),
            shape);
    }
    for (const ParameterId id : options.parameters) {
        const Parameter& parameter = builder.graph().parameters[id];
        if (element_count(parameter.shape) != shape.back()) {
            throw ShapeError(fmt::format("{} {} does not fit {} features", parameter.name,
                                         shape_text(parameter.shape), shape.back()));
        }
    }
    input = stream_along(builder, input, axis);
    return builder.add_node(std::make_shared<LayerNorm>(builder.type(input), options), {input},
                            options.parameters);
}

TensorId add_softmax(GraphBuilder& builder, TensorId input, std::int64_t axis,
                     bool is_logarithmic) {
    input = stream_along(builder, input, axis_of(axis, builder.shape(input)));
    return builder.add_node(std::make_shared<Softmax>(builder.type(input), is_logarithmic),
                            {input});
}

}  // namespace crosstile
