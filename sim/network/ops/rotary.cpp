#include "sim/network/ops/rotary.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

class Rotary : public VectorOperator {
public:
    Rotary(TensorType type, std::int64_t heads, std::int64_t table_size)
        : VectorOperator(std::move(type)),
          head_width_(width() / heads),
          table_rows_(table_size / head_width_) {}

    [[nodiscard]] std::string_view name() const override { return "rotary"; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const OpCounts turn = Ops{.add = 1, .multiply = 2}.times(width());
        return {.forward = turn, .backward = turn};
    }

    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        const float* x = sample.inputs[0];
        for_each_element(setup, firing,
                         [&](std::int64_t own, std::int64_t partner, float cosine, float sine) {
                             sample.output[own] = x[own] * cosine + x[partner] * sine;
                         });
    }
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override {
        float* to = sample.input_gradients[0];
        if (to == nullptr) {
            return;
        }
        for_each_element(setup, firing,
                         [&](std::int64_t own, std::int64_t partner, float cosine, float sine) {
                             to[own] += sample.output_gradient[own] * cosine;
                             to[partner] += sample.output_gradient[own] * sine;
                         });
    }

private:
    template <typename Visit>
    void for_each_element(const KernelSetup& setup, std::int64_t firing, Visit visit) const {
        const std::int64_t row = firing % table_rows_ * head_width_;
        const std::int64_t half = head_width_ / 2;
        for (std::int64_t own = firing * width(); own < (firing + 1) * width(); ++own) {
            const std::int64_t feature = own % head_width_;
            const float sine = values_of(setup, 1)[row + feature];
            visit(own, feature < half ? own + half : own - half, values_of(setup, 0)[row + feature],
                  feature < half ? -sine : sine);
        }
    }

    std::int64_t head_width_;
    std::int64_t table_rows_;
};

}  // namespace

TensorId add_rotary(GraphBuilder& builder, TensorId input, std::int64_t heads, ParameterId cosines,
                    ParameterId sines) {
    input = stream_along(builder, input, builder.shape(input).size() - 1);
    return builder.add_node(
        std::make_shared<Rotary>(builder.type(input), heads,
                                 element_count(builder.graph().parameters[cosines].shape)),
        {input}, {cosines, sines});
}

TensorId add_rotary(GraphBuilder& builder, TensorId input, std::int64_t heads, double base) {
    const Shape shape = builder.shape(input);
    if (shape.size() < 2 || shape.back() % (2 * heads) != 0) {
        throw ShapeError(fmt::format(
            "rotary positions need [positions, features] with {} heads of even width, got {}",
            heads, shape_text(shape)));
    }
    const std::int64_t positions = shape[shape.size() - 2];
    const std::int64_t width = shape.back() / heads;
    const auto add_table = [&](bool is_sine) {
        const auto compute = [=] {
            std::vector<float> table;
            for (std::int64_t position = 0; position < positions; ++position) {
                for (std::int64_t feature = 0; feature < width; ++feature) {
                    const double exponent =
                        static_cast<double>(2 * feature % width) / static_cast<double>(width);
                    const double angle = static_cast<double>(position) / std::pow(base, exponent);
                    table.push_back(
                        static_cast<float>(is_sine ? std::sin(angle) : std::cos(angle)));
                }
            }
            return table;
        };
        return builder.add_parameter({.name = fmt::format("{}.table{}", builder.layer().name,
                                                          builder.graph().parameters.size()),
                                      .shape = {positions, width},
                                      .trainable = false,
                                      .load = compute,
                                      .is_derived = true});
    };
    const ParameterId cosines = add_table(false);
    return add_rotary(builder, input, heads, cosines, add_table(true));
}

}  // namespace crosstile
