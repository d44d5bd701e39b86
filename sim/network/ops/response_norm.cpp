#include "sim/network/ops/response_norm.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/network/ops/rearrange.h"
#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

class ResponseNorm : public VectorOperator {
public:
    ResponseNorm(TensorType type, const ResponseNormOptions& options)
        : VectorOperator(std::move(type)),
          options_(options),
          factor_(options.alpha / static_cast<double>(options.size)) {}

    [[nodiscard]] std::string_view name() const override { return "response_norm"; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] TrainingNeeds training_needs() const override { return {.inputs = true}; }
    /// The backward pass forms the divisors again, and then a second sum over each window.
    [[nodiscard]] Work work(Task /*task*/) const override {
        const std::int64_t terms = std::min(options_.size, width());
        return {.forward = Ops{.add = terms, .multiply = 3, .special = 1}.times(width()),
                .backward =
                    Ops{.add = 2 * terms, .multiply = 6, .divide = 1, .special = 1}.times(width())};
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t firing) const override {
        const float* in = sample.inputs[0] + firing * width();
        for (std::int64_t channel = 0; channel < width(); ++channel) {
            sample.output[firing * width() + channel] =
                static_cast<float>(in[channel] * std::pow(base_of(in, channel), -options_.beta));
        }
    }

    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t firing) const override {
        const float* in = sample.inputs[0] + firing * width();
        float* to = sample.input_gradients[0] + firing * width();
        for (std::int64_t channel = 0; channel < width(); ++channel) {
            const double base = base_of(in, channel);
            const double direct =
                sample.output_gradient[firing * width() + channel] * std::pow(base, -options_.beta);
            const double shared = 2 * options_.beta * factor_ * direct * in[channel] / base;
            to[channel] += static_cast<float>(direct);
            const Range window = window_of(channel);
            for (std::int64_t other = window.begin; other < window.end; ++other) {
                to[other] -= static_cast<float>(shared * in[other]);
            }
        }
    }

private:
    [[nodiscard]] Range window_of(std::int64_t channel) const {
        return {std::max<std::int64_t>(channel - (options_.size - 1) / 2, 0),
                std::min(channel + options_.size / 2 + 1, width())};
    }
    [[nodiscard]] double base_of(const float* in, std::int64_t channel) const {
        const Range window = window_of(channel);
        return options_.bias + factor_ * std::inner_product(in + window.begin, in + window.end,
                                                            in + window.begin, 0.0);
    }

    ResponseNormOptions options_;
    double factor_;
};

}  // namespace

TensorId add_response_norm(GraphBuilder& builder, TensorId input, std::size_t channel_axis,
                           const ResponseNormOptions& options) {
    if (options.size < 1) {
        throw ShapeError(fmt::format("expected a size of at least 1, got {}", options.size));
    }
    input = stream_along(builder, input, channel_axis);
    return builder.add_node(std::make_shared<ResponseNorm>(builder.type(input), options), {input});
}

}  // namespace crosstile
