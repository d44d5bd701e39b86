#pragma once

#include "sim/network/ops/vector_operator.h"

namespace crosstile {

/// Between real values and whole codes: code = clip(round(x / scale) + zero), and back.
/// Parameters: the scale and the zero point, one of each or one for each channel.
class Quantiser : public VectorOperator {
public:
    struct Codes {
        float lowest = 0;
        float highest = 255;

        [[nodiscard]] std::int64_t bits() const;
        [[nodiscard]] float of(float value, float scale, float zero) const;
    };

    /// Without `codes`, it turns codes back into values.
    Quantiser(TensorType type, std::optional<Codes> codes)
        : VectorOperator(std::move(type)), codes_(codes) {}

    [[nodiscard]] std::string_view name() const override {
        return codes_ ? "quantise" : "dequantise";
    }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.add = 1, .compare = codes_ ? 2 : 0, .multiply = 1}.times(width())};
    }
    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override;
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override;

    [[nodiscard]] Codes codes() const { return codes_.value_or(Codes()); }

private:
    std::optional<Codes> codes_;
};

TensorId add_quantiser(GraphBuilder& builder, TensorId input, std::int64_t channel_axis,
                       const std::vector<ParameterId>& parameters,
                       std::optional<Quantiser::Codes> codes);

/// The code is the lowest plus the number of its channel's thresholds that direction x value
/// reaches. The parameter has a row for each channel: the direction, then the rising thresholds.
TensorId add_thresholds(GraphBuilder& builder, TensorId input, ParameterId table,
                        Quantiser::Codes codes);

}  // namespace crosstile
