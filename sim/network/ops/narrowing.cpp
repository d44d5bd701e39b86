#include "sim/network/ops/narrowing.h"

#include <algorithm>
#include <cmath>

#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

class Narrowing : public VectorOperator {
public:
    Narrowing(TensorType type, const NumberFormat& format)
        : VectorOperator(std::move(type)), format_(format) {}

    [[nodiscard]] std::string_view name() const override { return "narrow"; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.add = 1}.times(width())};
    }
    [[nodiscard]] bool passes_gradient(std::size_t /*input*/) const override {
        return format_.fraction_bits > 0;
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t firing) const override {
        const float* in = sample.inputs[0] + firing * width();
        std::transform(in, in + width(), sample.output + firing * width(),
                       [&](float value) { return static_cast<float>(format_.of(value)); });
    }
    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t firing) const override {
        std::copy_n(sample.output_gradient + firing * width(), width(),
                    sample.input_gradients[0] + firing * width());
    }

private:
    NumberFormat format_;
};

}  // namespace

double NumberFormat::of(double value) const {
    if (fraction_bits == 0) {
        const double whole = std::trunc(value);
        const double period = highest - lowest + 1;
        return whole >= lowest && whole <= highest
                   ? whole
                   : whole - period * std::floor((whole - lowest) / period);
    }
    if (std::isfinite(value) && value != 0) {
        const double step =
            std::ldexp(1.0, std::max(std::ilogb(value), lowest_exponent) - fraction_bits);
        value = std::nearbyint(value / step) * step;
    }
    return std::abs(value) > highest ? std::copysign(saturates ? highest : HUGE_VAL, value) : value;
}

TensorId add_narrowing(GraphBuilder& builder, TensorId input, const NumberFormat& format) {
    return builder.add_node(std::make_shared<Narrowing>(builder.type(input), format), {input});
}

}  // namespace crosstile
