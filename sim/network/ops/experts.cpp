#include "sim/network/ops/experts.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/analog/product.h"
#include "sim/network/ops/one_token.h"
#include "sim/network/ops/vector_norm.h"
#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

class UntrainedOperator : public VectorOperator {
public:
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    void backward(const KernelSetup& /*setup*/, const Sample& /*sample*/,
                  std::int64_t /*firing*/) const override {
        throw std::logic_error("experts are not trained");
    }

protected:
    explicit UntrainedOperator(TensorType type) : VectorOperator(std::move(type)) {}
};

class ExpertChoice : public UntrainedOperator {
public:
    ExpertChoice(TensorType type, std::int64_t chosen)
        : UntrainedOperator(std::move(type)), chosen_(chosen) {}

    [[nodiscard]] std::string_view name() const override { return "expert_choice"; }
    /// A sweep of the scores for each choice. A softmax of all that is then renormalised equals a
    /// softmax of the chosen alone.
    [[nodiscard]] Work work(Task /*task*/) const override {
        const Ops choice{.add = 2 * chosen_,
                         .compare = chosen_ * width(),
                         .multiply = chosen_,
                         .divide = 1,
                         .special = chosen_};
        return {.forward = choice.times(1)};
    }
    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t /*firing*/) const override {
        const float* scores = sample.inputs[0];
        if (!std::all_of(scores, scores + width(), [](float x) { return std::isfinite(x); })) {
            throw ValueError("the router's scores are not finite");
        }
        std::vector<std::int64_t> order(static_cast<std::size_t>(width()));
        std::iota(order.begin(), order.end(), std::int64_t{0});
        std::ranges::stable_sort(
            order, [&](std::int64_t a, std::int64_t b) { return scores[a] > scores[b]; });
        std::vector<float> weights(static_cast<std::size_t>(chosen_));
        for (std::size_t rank = 0; rank < weights.size(); ++rank) {
            weights[rank] = scores[order[rank]];
        }
        softmax(weights.data(), weights.data(), chosen_);
        for (std::size_t rank = 0; rank < weights.size(); ++rank) {
            sample.output[order[rank]] = std::max(weights[rank], std::numeric_limits<float>::min());
        }
    }

private:
    std::int64_t chosen_;
};

class Dispatch : public UntrainedOperator {
public:
    explicit Dispatch(TensorType type) : UntrainedOperator(std::move(type)) {}

    [[nodiscard]] std::string_view name() const override { return "dispatch"; }
    [[nodiscard]] Work work(Task /*task*/) const override { return {}; }
    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t /*firing*/) const override {
        std::copy_n(sample.inputs[0], width(), sample.output);
    }
};

/// Its inputs are the weights, and then each expert's result.
class ExpertSum : public UntrainedOperator {
public:
    ExpertSum(TensorType type, std::size_t mixture, std::int64_t chosen)
        : UntrainedOperator(std::move(type)), mixture_(mixture), chosen_(chosen) {}

    [[nodiscard]] std::string_view name() const override { return "expert_sum"; }
    /// Not `same` for an expert, into whose work the sum would then be fused.
    [[nodiscard]] Reach input_reach(std::size_t input) const override {
        return input == 0 ? Reach::same() : Reach::scattered(width());
    }
    [[nodiscard]] std::optional<Expert> expert_of(std::size_t input) const override {
        if (input == 0) {
            return std::nullopt;
        }
        return Expert{mixture_, static_cast<std::int64_t>(input) - 1};
    }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.add = chosen_ - 1, .multiply = chosen_}.times(width())};
    }
    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t /*firing*/) const override {
        for (std::size_t input = 1; input < sample.inputs.size(); ++input) {
            if (const float weight = sample.inputs[0][input - 1]; weight > 0) {
                add_multiple(weight, sample.inputs[input], sample.output, width());
            }
        }
    }

private:
    std::size_t mixture_;
    std::int64_t chosen_;
};

}  // namespace

TensorId add_expert_choice(GraphBuilder& builder, TensorId scores, std::int64_t chosen) {
    return builder.add_node(std::make_shared<ExpertChoice>(builder.type(scores), chosen), {scores});
}

TensorId add_dispatch(GraphBuilder& builder, TensorId token, TensorId weights) {
    return builder.add_node(std::make_shared<Dispatch>(builder.type(token)), {token, weights});
}

TensorId add_expert_sum(GraphBuilder& builder, TensorId weights,
                        const std::vector<TensorId>& results, std::size_t mixture) {
    std::vector<TensorId> inputs{weights};
    inputs.insert(inputs.end(), results.begin(), results.end());
    const std::int64_t chosen = token_model_of(builder.graph()).mixtures.at(mixture).chosen;
    return builder.add_node(
        std::make_shared<ExpertSum>(builder.type(results.at(0)), mixture, chosen), inputs);
}

}  // namespace crosstile
