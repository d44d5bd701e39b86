#include "sim/network/ops/loss.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/network/ops/vector_norm.h"
#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

TensorType one_per_vector(TensorType type) {
    type.shape[type.vector_axis] = 1;
    return type;
}

class Loss : public VectorOperator {
public:
    Loss(const TensorType& prediction, LossKind kind)
        : VectorOperator(one_per_vector(prediction)), kind_(kind), features_(prediction.width()) {}

    [[nodiscard]] std::string_view name() const override { return name_of(kind_); }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] bool is_loss() const override { return true; }
    [[nodiscard]] bool passes_gradient(std::size_t input) const override { return input == 0; }
    /// The gradient, before it is divided by the batch.
    [[nodiscard]] TrainingNeeds training_needs() const override {
        return {.saved_words = features_};
    }
    [[nodiscard]] Work work(Task /*task*/) const override {
        Ops forward{.add = 2, .multiply = 1};
        if (kind_ == LossKind::cross_entropy) {
            forward = {.add = 2, .compare = 1, .multiply = 1, .special = 1};
        } else if (kind_ == LossKind::binary_cross_entropy) {
            forward = {.add = 5, .compare = 1, .multiply = 1, .divide = 1, .special = 2};
        }
        return {.forward = forward.times(features_),
                .backward = Ops{.multiply = 1}.times(features_)};
    }

    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        const float* prediction = sample.inputs[0] + firing * features_;
        std::vector<float> scratch(
            static_cast<std::size_t>(sample.saved == nullptr ? features_ : 0));
        float* gradient =
            sample.saved == nullptr ? scratch.data() : sample.saved + firing * features_;
        if (kind_ == LossKind::cross_entropy) {
            if (setup.ignored_label &&
                sample.inputs[1][firing] == static_cast<float>(*setup.ignored_label)) {
                return;
            }
            const std::int64_t label = checked_label(sample.inputs[1][firing]);
            sample.output[firing] = softmax(prediction, gradient, features_) - prediction[label];
            gradient[label] -= 1;
            return;
        }
        const auto terms = static_cast<float>(features_);
        for (std::int64_t index = 0; index < features_; ++index) {
            const float target = sample.inputs[1][firing * features_ + index];
            if (kind_ == LossKind::binary_cross_entropy) {
                if (target < 0 || target > 1) {
                    throw ValueError(fmt::format("expected targets from 0 to 1, got {}", target));
                }
                sample.output[firing] += binary_cross_entropy(prediction[index], target) / terms;
                gradient[index] = (1 / (1 + std::exp(-prediction[index])) - target) / terms;
                continue;
            }
            const float error = prediction[index] - target;
            sample.output[firing] += error * error / terms;
            gradient[index] = 2 * error / terms;
        }
    }

    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t firing) const override {
        const auto terms =
            static_cast<float>(sample.batch * output().vectors()) * sample.counted_share;
        for (std::int64_t index = firing * features_; index < (firing + 1) * features_; ++index) {
            sample.input_gradients[0][index] = sample.saved[index] / terms;
        }
    }

private:
    [[nodiscard]] std::int64_t checked_label(float label) const {
        if (!(label >= 0 && label < static_cast<float>(features_)) || label != std::floor(label)) {
            throw ValueError(
                fmt::format("expected labels from 0 to {}, got {}", features_ - 1, label));
        }
        return static_cast<std::int64_t>(label);
    }

    LossKind kind_;
    std::int64_t features_;
};

}  // namespace

std::string_view name_of(LossKind kind) {
    if (kind == LossKind::cross_entropy) {
        return "cross_entropy";
    }
    return kind == LossKind::mean_squared_error ? "mse" : "binary_cross_entropy";
}

float binary_cross_entropy(float logit, float target) {
    return std::max(logit, 0.0F) - logit * target + std::log1p(std::exp(-std::abs(logit)));
}

TensorId add_loss(GraphBuilder& builder, TensorId prediction, LossKind kind) {
    const TensorType type = builder.type(prediction);
    const TensorId target =
        builder.add_target(kind == LossKind::cross_entropy ? one_per_vector(type) : type);
    return builder.add_node(std::make_shared<Loss>(type, kind), {prediction, target});
}

void add_default_loss(Graph& graph, LossKind kind) {
    if (!graph.targets.empty()) {
        return;
    }
    GraphBuilder builder(graph);
    std::string name = "loss";
    while (std::any_of(graph.layers.begin(), graph.layers.end(),
                       [&](const Layer& layer) { return layer.name == name; })) {
        name += "_";
    }
    builder.begin_layer(name, std::string(name_of(kind)), graph.origin);
    builder.layer().input_shape = builder.shape(graph.outputs[0]);
    builder.layer().output_shape = {1};
    for (const TensorId output : graph.outputs) {
        add_loss(builder, output, kind);
    }
}

}  // namespace crosstile
