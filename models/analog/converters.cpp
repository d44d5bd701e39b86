#include "models/analog/converters.h"

#include <cmath>

#include "models/analog/simd.h"

namespace crosstile {

CROSSTILE_DISPATCH void round_to_steps(float* values, std::int64_t count, float step, const float* dither) {
    if (dither != nullptr) {
#pragma omp simd
        for (std::int64_t index = 0; index < count; ++index) {
            values[index] = step * std::nearbyint(values[index] / step + dither[index] - 0.5F);
        }
        return;
    }
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        values[index] = step * std::nearbyint(values[index] / step);
    }
}

CROSSTILE_DISPATCH Excess clip_to_bound(float* values, std::int64_t count, float bound) {
    // The top code is the bound itself, whichever way its product with the step was rounded.
    const float beyond = bound * (1 + 4e-7F);
    std::int32_t above = 0;
    std::int32_t below = 0;
#pragma omp simd reduction(+ : above, below)
    for (std::int64_t index = 0; index < count; ++index) {
        const float value = values[index];
        above += value > beyond ? 1 : 0;
        below += value < -beyond ? 1 : 0;
        values[index] = value > bound ? bound : (value < -bound ? -bound : value);
    }
    return {above, below};
}

CROSSTILE_DISPATCH void divide_into(const float* from, float divisor, float* to, std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] = from[index] / divisor;
    }
}

CROSSTILE_DISPATCH void multiply_into(const float* from, float factor, float* to, std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] = from[index] * factor;
    }
}

CROSSTILE_DISPATCH float weighted_drive(const float* x, const float* weights, std::int64_t count, bool is_squared) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t index = 0; index < count; ++index) {
        sum += weights[index] * (is_squared ? x[index] * x[index] : std::abs(x[index]));
    }
    return sum;
}

CROSSTILE_DISPATCH float add_magnitudes(const float* values, float* sums, std::int64_t count) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (std::int64_t index = 0; index < count; ++index) {
        total += std::abs(values[index]);
        sums[index] += std::abs(values[index]);
    }
    return total;
}

}  // namespace crosstile
