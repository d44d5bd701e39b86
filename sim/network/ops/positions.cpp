#include "sim/network/ops/positions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/analog/product.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// YaRN (Peng et al. 2023) blends along the pairs' numbers.
double yarn_slowed_share(const Rope& rope, double pair, double width) {
    const auto pair_with = [&](double turns) {
        return width / 2 * std::log(rope.original_context / (turns * full_turn)) /
               std::log(rope.base);
    };
    const double fast = pair_with(rope.fast_turns);
    const double slow = pair_with(rope.slow_turns);
    const double first = std::max(rope.rounds_pairs ? std::floor(fast) : fast, 0.0);
    const double last = std::min(rope.rounds_pairs ? std::ceil(slow) : slow, width - 1);
    return (pair - first) / (last == first ? 1e-3 : last - first);
}

double angle_per_position(const Rope& rope, std::int64_t pair, std::int64_t head_width) {
    const auto width = static_cast<double>(head_width);
    const double plain = std::pow(rope.base, -2 * static_cast<double>(pair) / width);
    double slowed = rope.scaling == Rope::Scaling::linear ? 1 : 0;
    if (rope.scaling == Rope::Scaling::llama3) {
        const double turns = rope.original_context * plain / full_turn;
        slowed = (rope.fast_turns - turns) / (rope.fast_turns - rope.slow_turns);
    } else if (rope.scaling == Rope::Scaling::yarn) {
        slowed = yarn_slowed_share(rope, static_cast<double>(pair), width);
    }
    return std::lerp(plain, plain / rope.factor, std::clamp(slowed, 0.0, 1.0));
}

class PositionOperator : public VectorOperator {
public:
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }

protected:
    explicit PositionOperator(TensorType type) : VectorOperator(std::move(type)) {}

    [[nodiscard]] std::int64_t position_of(const Sample& sample, std::int64_t firing) const {
        const Shape& shape = output().shape;
        return sample.token.position + (shape.size() < 2 ? 0 : firing % shape[shape.size() - 2]);
    }
};

class PositionRotary : public PositionOperator {
public:
    PositionRotary(TensorType type, std::int64_t heads, const Rope& rope)
        : PositionOperator(std::move(type)), pairs_(width() / heads / 2), rope_(rope) {}

    [[nodiscard]] std::string_view name() const override { return "position_rotary"; }
    /// The heads share each pair's angle, cosine and sine.
    [[nodiscard]] Work work(Task /*task*/) const override {
        const std::int64_t scalings = rope_.amplitude == 1 ? 0 : 2;
        const Ops turn{.add = width(),
                       .multiply = 2 * width() + (1 + scalings) * pairs_,
                       .special = 2 * pairs_};
        return {.forward = turn.times(1), .backward = turn.times(1)};
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t firing) const override {
        add_turned(sample.inputs[0] + firing * width(), position_of(sample, firing),
                   sample.output + firing * width());
    }
    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t firing) const override {
        if (sample.input_gradients[0] != nullptr) {
            add_turned(sample.output_gradient + firing * width(), -position_of(sample, firing),
                       sample.input_gradients[0] + firing * width());
        }
    }

private:
    void add_turned(const float* from, std::int64_t position, float* to) const {
        for (std::int64_t pair = 0; pair < pairs_; ++pair) {
            const double angle =
                static_cast<double>(position) * angle_per_position(rope_, pair, 2 * pairs_);
            const auto cosine = static_cast<float>(rope_.amplitude * std::cos(angle));
            const auto sine = static_cast<float>(rope_.amplitude * std::sin(angle));
            for (std::int64_t first = pair; first < width(); first += 2 * pairs_) {
                const std::int64_t second = first + pairs_;
                to[first] += from[first] * cosine - from[second] * sine;
                to[second] += from[second] * cosine + from[first] * sine;
            }
        }
    }

    std::int64_t pairs_;
    Rope rope_;
};

class PositionRow : public PositionOperator {
public:
    PositionRow(TensorType type, std::int64_t rows)
        : PositionOperator(std::move(type)), rows_(rows) {}

    [[nodiscard]] std::string_view name() const override { return "position_embedding"; }
    [[nodiscard]] std::int64_t looked_up_words() const override { return width(); }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const OpCounts sum = Ops{.add = 1}.times(width());
        return {.forward = sum, .backward = sum};
    }

    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        const float* x = sample.inputs[0] + firing * width();
        std::transform(x, x + width(), values_of(setup, 0) + row_start(sample, firing),
                       sample.output + firing * width(), std::plus<>());
    }
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override {
        const float* gradient = sample.output_gradient + firing * width();
        if (float* table = gradient_of(setup, 0)) {
            add_multiple(1, gradient, table + row_start(sample, firing), width());
        }
        if (sample.input_gradients[0] != nullptr) {
            add_multiple(1, gradient, sample.input_gradients[0] + firing * width(), width());
        }
    }

private:
    [[nodiscard]] std::int64_t row_start(const Sample& sample, std::int64_t firing) const {
        const std::int64_t position = position_of(sample, firing);
        if (position >= rows_) {
            throw ValueError(
                fmt::format("position {} is past the table of {} positions", position, rows_));
        }
        return position * width();
    }

    std::int64_t rows_;
};

}  // namespace

TensorId add_position_rotary(GraphBuilder& builder, TensorId input, std::int64_t heads,
                             const Rope& rope) {
    const Shape shape = builder.shape(input);
    if (shape.empty() || shape.back() % (2 * heads) != 0) {
        throw ShapeError(fmt::format("rotary positions need {} heads of even width, got {}", heads,
                                     shape_text(shape)));
    }
    input = stream_along(builder, input, shape.size() - 1);
    return builder.add_node(std::make_shared<PositionRotary>(builder.type(input), heads, rope),
                            {input});
}

TensorId add_position_row(GraphBuilder& builder, TensorId input, ParameterId table) {
    const Shape stored = builder.graph().parameters[table].shape;
    const Shape shape = builder.shape(input);
    if (stored.size() != 2 || shape.empty() || shape.back() != stored[1] ||
        (shape.size() > 1 && shape[shape.size() - 2] > stored[0])) {
        throw ShapeError(fmt::format("the table of positions {} does not fit the input {}",
                                     shape_text(stored), shape_text(shape)));
    }
    input = stream_along(builder, input, shape.size() - 1);
    return builder.add_node(std::make_shared<PositionRow>(builder.type(input), stored[0]), {input},
                            {table});
}

}  // namespace crosstile
