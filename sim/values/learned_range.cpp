#include "sim/values/learned_range.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace crosstile {

LearnedRange::LearnedRange(const InputRangeLearning& options, float given)
    : options_(options),
      value_(given > 0 || !options.enable ? given : static_cast<float>(options.init_value)),
      steps_from_data_(given > 0 || !options.enable ? options.init_from_data : 0) {}

bool LearnedRange::clip(const float* x, std::int64_t count, float* to) {
    if (value_ == 0) {
        std::copy_n(x, count, to);
        return false;
    }
    const float range = value_;
    std::int32_t clipped = 0;
#pragma omp simd reduction(+ : clipped)
    for (std::int64_t index = 0; index < count; ++index) {
        const float input = x[index];
        const float capped = input < range ? input : range;
        to[index] = capped > -range ? capped : -range;
        clipped += std::abs(input) >= range ? 1 : 0;
    }
    sums_.inputs += static_cast<double>(count);
    sums_.clipped += clipped;
    if (steps_from_data_ < options_.init_from_data) {
        sums_.sum += std::accumulate(x, x + count, 0.0);
        sums_.squares += std::inner_product(x, x + count, x, 0.0);
    }
    return clipped > 0;
}

void LearnedRange::add_clipped(float input, float gradient) {
    sums_.gradient += std::min(input > 0 ? gradient : -gradient, 0.0F);
}

void LearnedRange::end_step(const DigitalOptimizer& optimizer, double rate) {
    const StepSums sums = std::exchange(sums_, {});
    if (sums.inputs == 0) {
        return;
    }
    if (learns()) {
        const bool is_loose = 1 - sums.clipped / sums.inputs > options_.input_min_percentage;
        auto gradient = static_cast<float>(
            sums.gradient * (options_.gradient_relative ? value_ * options_.gradient_scale : 1.0) +
            (is_loose ? options_.decay * value_ : 0.0));
        step_.take(optimizer, rate, {&value_, 1}, {&gradient, 1});
    }
    const double variance =
        (sums.squares - sums.sum * sums.sum / sums.inputs) / std::max(sums.inputs - 1, 1.0);
    if (steps_from_data_ < options_.init_from_data && variance > 0) {
        const auto seen = static_cast<double>(steps_from_data_++);
        value_ = static_cast<float>(
            (seen * value_ + options_.init_std_alpha * std::sqrt(variance)) / (seen + 1));
    }
    constexpr float least = 1e-9F;  // since 0 would turn it off
    value_ = std::max(std::abs(value_), least);
}

void LearnedRange::keep(Archive& archive) {
    archive(value_, steps_from_data_);
    step_.keep(archive);
}

}  // namespace crosstile
