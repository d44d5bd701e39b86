#include "sim/network/ops/activation.h"

#include <algorithm>
#include <cmath>

namespace crosstile {
namespace {

using With = Attributes;

/// Turns a function of one element into a loop that the compiler can see through.
template <typename Function>
auto each(Function /*function*/) {
    return +[](const float* x, float* y, std::int64_t count, Attributes attributes) {
#pragma omp simd
        for (std::int64_t index = 0; index < count; ++index) {
            y[index] = Function()(x[index], attributes);
        }
    };
}

float normal_cdf(float x) { return 0.5F * (1 + std::erf(x * 0.70710678F)); }
float gelu_tanh_inner(float x) { return std::tanh(0.79788456F * (x + 0.044715F * x * x * x)); }
float softplus(float x) { return x > 20 ? x : std::log1p(std::exp(x)); }
float ramp(float x, With with) { return std::clamp(with.a * x + with.b, 0.0F, 1.0F); }

}  // namespace

const std::vector<ActivationFunction>& activation_functions() {
    constexpr Ops compare{.compare = 1};
    constexpr Ops special{.special = 1};
    constexpr Ops scaled{.add = 1, .multiply = 2};
    constexpr Ops smooth{.add = 1, .multiply = 3, .special = 2};
    static const std::vector<ActivationFunction> table{
        {"relu", compare, compare, each([](float x, With) { return x < 0 ? 0.0F : x; }),
         each([](float y, With) { return y > 0 ? 1.0F : 0.0F; }), true},
        {"relu6",
         {.compare = 2},
         {.compare = 2},
         each([](float x, With) { return std::clamp(x, 0.0F, 6.0F); }),
         each([](float y, With) { return y > 0 && y < 6 ? 1.0F : 0.0F; }),
         true},
        {"clip",
         {.compare = 2},
         {.compare = 2},
         each([](float x, With with) { return std::min(std::max(x, with.a), with.b); }),
         each([](float y, With with) { return y > with.a && y < with.b ? 1.0F : 0.0F; }),
         true,
         "min",
         "max",
         {-1, 1}},
        {"leaky_relu",
         {.compare = 1, .multiply = 1},
         {.compare = 1, .multiply = 1},
         each([](float x, With with) { return x > 0 ? x : with.a * x; }),
         each([](float x, With with) { return x > 0 ? 1.0F : with.a; }),
         false,
         "negative_slope",
         "",
         {0.01F}},
        {"elu",
         {.add = 1, .compare = 1, .multiply = 1, .special = 1},
         {.compare = 1, .multiply = 2, .special = 1},
         each([](float x, With with) { return with.b * (x > 0 ? x : with.a * std::expm1(x)); }),
         each([](float x, With with) { return with.b * (x > 0 ? 1.0F : with.a * std::exp(x)); }),
         false,
         "alpha",
         "scale",
         {1, 1}},
        {"sigmoid", special, scaled, each([](float x, With) { return logistic(x); }),
         each([](float y, With) { return y * (1 - y); }), true},
        {"tanh", special, scaled, each([](float x, With) { return std::tanh(x); }),
         each([](float y, With) { return 1 - y * y; }), true},
        {"gelu",
         {.multiply = 1, .special = 1},
         smooth,
         each([](float x, With) { return x * normal_cdf(x); }),
         each([](float x, With) {
             return normal_cdf(x) + x * 0.39894228F * std::exp(-0.5F * x * x);
         }),
         false},
        {"gelu_tanh",
         {.multiply = 1, .special = 1},
         smooth,
         each([](float x, With) { return 0.5F * x * (1 + gelu_tanh_inner(x)); }),
         each([](float x, With) {
             const float inner = gelu_tanh_inner(x);
             return 0.5F *
                    (1 + inner + x * (1 - inner * inner) * 0.79788456F * (1 + 0.134145F * x * x));
         }),
         false},
        {"silu",
         {.multiply = 1, .special = 1},
         smooth,
         each([](float x, With) { return x * logistic(x); }),
         each([](float x, With) { return logistic(x) * (1 + x * (1 - logistic(x))); }),
         false},
        {"softplus",
         {.special = 2},
         {.multiply = 1, .special = 1},
         each([](float x, With) { return softplus(x); }),
         each([](float x, With) { return logistic(x); }),
         false},
        {"mish",
         {.multiply = 1, .special = 3},
         {.add = 2, .multiply = 4, .special = 4},
         each([](float x, With) { return x * std::tanh(softplus(x)); }),
         each([](float x, With) {
             const float gate = std::tanh(softplus(x));
             return gate + x * (1 - gate * gate) * logistic(x);
         }),
         false},
        {"hard_sigmoid",
         {.add = 1, .compare = 2, .multiply = 1},
         {.compare = 2, .multiply = 1},
         each([](float x, With with) { return ramp(x, with); }),
         each([](float y, With with) { return y > 0 && y < 1 ? with.a : 0.0F; }),
         true,
         "alpha",
         "beta",
         {1.0F / 6, 0.5F}},
        {"hard_swish",
         {.add = 1, .compare = 2, .multiply = 2},
         {.add = 1, .compare = 2, .multiply = 2},
         each([](float x, With) {
             return x * ramp(x, {1.0F / 6, 0.5F});
         }),
         each([](float x, With) { return x <= -3 ? 0.0F : (x >= 3 ? 1.0F : x / 3 + 0.5F); }),
         false},
        {"scale",
         {.add = 1, .multiply = 1},
         {.multiply = 1},
         each([](float x, With with) { return with.a * x + with.b; }),
         each([](float, With with) { return with.a; }),
         true,
         "factor",
         "offset",
         {1, 0}},
        {"negate",
         {.add = 1},
         {.add = 1},
         each([](float x, With) { return -x; }),
         each([](float, With) { return -1.0F; }),
         true},
        {"abs", compare, compare, each([](float x, With) { return std::abs(x); }),
         each([](float x, With) { return x == 0 ? 0.0F : std::copysign(1.0F, x); }), false},
        {"exp",
         special,
         {.multiply = 1},
         each([](float x, With) { return std::exp(x); }),
         each([](float y, With) { return y; }),
         true},
        {"log",
         special,
         {.divide = 1},
         each([](float x, With) { return std::log(x); }),
         each([](float x, With) { return 1 / x; }),
         false},
        {"erf",
         special,
         {.multiply = 3, .special = 1},
         each([](float x, With) { return std::erf(x); }),
         each([](float x, With) { return 1.12837917F * std::exp(-x * x); }),
         false},
        {"sin",
         special,
         {.multiply = 1, .special = 1},
         each([](float x, With) { return std::sin(x); }),
         each([](float x, With) { return std::cos(x); }),
         false},
        {"cos",
         special,
         {.multiply = 1, .special = 1},
         each([](float x, With) { return std::cos(x); }),
         each([](float x, With) { return -std::sin(x); }),
         false},
        {"sqrt",
         {.divide = 1},
         {.multiply = 1, .divide = 1},
         each([](float x, With) { return std::sqrt(x); }),
         each([](float y, With) { return 0.5F / y; }),
         true},
        {"reciprocal",
         {.divide = 1},
         {.multiply = 2},
         each([](float x, With) { return 1 / x; }),
         each([](float y, With) { return -y * y; }),
         true},
        {"sign",
         {.compare = 2},
         {},
         each([](float x, With) { return x == 0 ? 0.0F : std::copysign(1.0F, x); }),
         nullptr,
         false},
        {"floor",
         {.add = 1},
         {},
         each([](float x, With) { return std::floor(x); }),
         nullptr,
         false},
        {"ceil", {.add = 1}, {}, each([](float x, With) { return std::ceil(x); }), nullptr, false},
        {"round",
         {.add = 1},
         {},
         each([](float x, With) { return std::nearbyint(x); }),
         nullptr,
         false},
        {"truncate",
         {.add = 1},
         {},
         each([](float x, With) { return std::trunc(x); }),
         nullptr,
         false},
        {"is_zero",
         compare,
         {},
         each([](float x, With) { return x == 0 ? 1.0F : 0.0F; }),
         nullptr,
         false},
        {"is_nonzero",
         compare,
         {},
         each([](float x, With) { return x != 0 ? 1.0F : 0.0F; }),
         nullptr,
         false},
        {"is_nan",
         compare,
         {},
         each([](float x, With) { return std::isnan(x) ? 1.0F : 0.0F; }),
         nullptr,
         false}};
    return table;
}

const ActivationFunction* find_activation(std::string_view name) {
    const auto& table = activation_functions();
    const auto found =
        std::find_if(table.begin(), table.end(), [&](const auto& row) { return row.name == name; });
    return found == table.end() ? nullptr : &*found;
}

void Activation::forward(const KernelSetup& setup, const Sample& sample,
                         std::int64_t firing) const {
    forward_run(setup, sample, {firing, firing + 1});
}

void Activation::backward(const KernelSetup& setup, const Sample& sample,
                          std::int64_t firing) const {
    backward_run(setup, sample, {firing, firing + 1});
}

void Activation::forward_run(const KernelSetup& /*setup*/, const Sample& sample,
                             Range firings) const {
    const std::int64_t first = firings.begin * width();
    function_.apply(sample.inputs[0] + first, sample.output + first, firings.size() * width(),
                    attributes_);
}

void Activation::backward_run(const KernelSetup& /*setup*/, const Sample& sample,
                              Range firings) const {
    const float* kept = function_.keeps_output ? sample.output : sample.inputs[0];
    const std::int64_t first = firings.begin * width();
    const std::int64_t count = firings.size() * width();
    float* gradients = sample.input_gradients[0] + first;
    function_.slope(kept + first, gradients, count, attributes_);
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        gradients[index] *= sample.output_gradient[first + index];
    }
}

TensorId add_activation(GraphBuilder& builder, TensorId input, std::string_view function,
                        std::optional<Attributes> attributes) {
    const ActivationFunction& row = *find_activation(function);
    return builder.add_node(
        std::make_shared<Activation>(row, builder.type(input), attributes.value_or(row.defaults)),
        {input});
}

}  // namespace crosstile
