#include "sim/network/ops/quantise.h"

#include <algorithm>
#include <cmath>

#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

class Thresholds : public VectorOperator {
public:
    Thresholds(TensorType type, Quantiser::Codes codes)
        : VectorOperator(std::move(type)), codes_(codes) {}

    [[nodiscard]] std::string_view name() const override { return "thresholds"; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    /// A binary search.
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.compare = codes_.bits()}.times(width())};
    }

    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        const std::int64_t row_length = std::lround(codes_.highest - codes_.lowest) + 1;
        const float* row = values_of(setup, 0);
        for (std::int64_t index = firing * width(); index < (firing + 1) * width();
             ++index, row += row_length) {
            sample.output[index] =
                codes_.lowest +
                static_cast<float>(
                    std::upper_bound(row + 1, row + row_length, row[0] * sample.inputs[0][index]) -
                    (row + 1));
        }
    }
    void backward(const KernelSetup& /*setup*/, const Sample& /*sample*/,
                  std::int64_t /*firing*/) const override {
        throw ValueError("thresholds cannot be trained through");
    }

private:
    Quantiser::Codes codes_;
};

}  // namespace

std::int64_t Quantiser::Codes::bits() const {
    return std::lround(std::ceil(std::log2(highest - lowest + 1)));
}

float Quantiser::Codes::of(float value, float scale, float zero) const {
    return std::clamp(std::nearbyint(value / scale) + zero, lowest, highest);
}

void Quantiser::forward(const KernelSetup& setup, const Sample& sample, std::int64_t firing) const {
    const std::int64_t step = setup.parameters[0]->values.size() > 1 ? 1 : 0;
    for (std::int64_t channel = 0; channel < width(); ++channel) {
        const float scale = values_of(setup, 0)[channel * step];
        const float zero = values_of(setup, 1)[channel * step];
        const float value = sample.inputs[0][firing * width() + channel];
        sample.output[firing * width() + channel] =
            codes_ ? codes_->of(value, scale, zero) : (value - zero) * scale;
    }
}

void Quantiser::backward(const KernelSetup& /*setup*/, const Sample& /*sample*/,
                         std::int64_t /*firing*/) const {
    throw ValueError("a quantiser cannot be trained through");
}

TensorId add_quantiser(GraphBuilder& builder, TensorId input, std::int64_t channel_axis,
                       const std::vector<ParameterId>& parameters,
                       std::optional<Quantiser::Codes> codes) {
    const auto count = [&](std::size_t index) {
        return element_count(builder.graph().parameters[parameters[index]].shape);
    };
    if (count(0) > 1) {
        input = stream_along(builder, input, axis_of(channel_axis, builder.shape(input)));
    }
    if (count(0) != count(1) || (count(0) > 1 && count(0) != builder.type(input).width())) {
        throw ShapeError(
            "expected one scale and zero point, or one for each channel; blocked quantisation of "
            "activations is not modelled");
    }
    const TensorId output = builder.add_node(
        std::make_shared<Quantiser>(builder.type(input), codes), {input}, parameters);
    builder.graph().tensors[output].bits = codes ? codes->bits() : 0;
    builder.graph().tensors[output].lowest_code = codes ? codes->lowest : 0;
    return output;
}

TensorId add_thresholds(GraphBuilder& builder, TensorId input, ParameterId table,
                        Quantiser::Codes codes) {
    const TensorId output = builder.add_node(
        std::make_shared<Thresholds>(builder.type(input), codes), {input}, {table});
    builder.graph().tensors[output].bits = codes.bits();
    builder.graph().tensors[output].lowest_code = codes.lowest;
    return output;
}

}  // namespace crosstile
