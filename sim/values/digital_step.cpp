#include "sim/values/digital_step.h"

#include <algorithm>
#include <cmath>

#include "models/analog/converters.h"
#include "models/analog/product.h"

namespace crosstile {

void DigitalStep::take(const DigitalOptimizer& optimizer, double rate, std::span<float> values,
                       std::span<float> gradient) {
    const std::int64_t count = std::ssize(gradient);
    if (optimizer.weight_decay > 0 && optimizer.kind == DigitalOptimizerKind::adamw) {
        multiply_into(values.data(), static_cast<float>(1 - rate * optimizer.weight_decay),
                      values.data(), count);
    } else if (optimizer.weight_decay > 0) {
        add_multiple(static_cast<float>(optimizer.weight_decay), values.data(), gradient.data(),
                     count);
    }
    if (optimizer.is_adaptive()) {
        take_adaptive(optimizer, rate, values, gradient);
    } else if (optimizer.momentum > 0) {
        mean_.resize(gradient.size());
        add_multiple(static_cast<float>(optimizer.momentum), mean_.data(), gradient.data(), count);
        std::ranges::copy(gradient, mean_.begin());
        add_multiple(static_cast<float>(-rate), mean_.data(), values.data(), count);
    } else {
        add_multiple(static_cast<float>(-rate), gradient.data(), values.data(), count);
    }
    std::ranges::fill(gradient, 0.0F);
}

void DigitalStep::take_adaptive(const DigitalOptimizer& optimizer, double rate,
                                std::span<float> values, std::span<const float> gradient) {
    mean_.resize(gradient.size());
    mean_square_.resize(gradient.size());
    ++steps_;
    const auto size = static_cast<float>(rate / (1 - std::pow(optimizer.beta1, steps_)));
    const auto unbias = static_cast<float>(1 / std::sqrt(1 - std::pow(optimizer.beta2, steps_)));
    const auto first_share = static_cast<float>(1 - optimizer.beta1);
    const auto second_share = static_cast<float>(1 - optimizer.beta2);
    const auto eps = static_cast<float>(optimizer.eps);
    const std::size_t count = gradient.size();
    const float* slope = gradient.data();
    float* value = values.data();
    float* mean = mean_.data();
    float* square = mean_square_.data();
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
        mean[index] += first_share * (slope[index] - mean[index]);
        square[index] += second_share * (slope[index] * slope[index] - square[index]);
        value[index] -= size * mean[index] / (std::sqrt(square[index]) * unbias + eps);
    }
}

}  // namespace crosstile
