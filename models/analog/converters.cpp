#include "models/analog/converters.h"

#include <cmath>

#include "models/analog/simd.h"

namespace crosstile {
namespace {

/// A sum in 16 lanes, and so in the same order on every instruction set.
template <typename Term>
CROSSTILE_INLINE float sum_in_lanes(std::int64_t count, Term term) {
    float lanes[simd_width] = {};
    std::int64_t first = 0;
    for (; first + simd_width <= count; first += simd_width) {
#pragma omp simd
        for (std::int64_t lane = 0; lane < simd_width; ++lane) {
            lanes[lane] += term(first + lane);
        }
    }
    float sum = 0;
    for (; first < count; ++first) {
        sum += term(first);
    }
    for (std::int64_t lane = 0; lane < simd_width; lane += 4) {
        sum += (lanes[lane] + lanes[lane + 1]) + (lanes[lane + 2] + lanes[lane + 3]);
    }
    return sum;
}

}  // namespace

CROSSTILE_DISPATCH void round_to_steps(float* values, std::int64_t count, float step,
                                       const float* dither) {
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

CROSSTILE_DISPATCH void divide_into(const float* from, float divisor, float* to,
                                    std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] = from[index] / divisor;
    }
}

CROSSTILE_DISPATCH void multiply_into(const float* from, float factor, float* to,
                                      std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] = from[index] * factor;
    }
}

CROSSTILE_DISPATCH float weighted_drive(const float* x, const float* weights, std::int64_t count,
                                        bool is_squared) {
    return is_squared ? sum_in_lanes(count,
                                     [&](std::int64_t index) {
                                         return weights[index] * x[index] * x[index];
                                     })
                      : sum_in_lanes(count, [&](std::int64_t index) {
                            return weights[index] * std::abs(x[index]);
                        });
}

CROSSTILE_DISPATCH float add_magnitudes(const float* values, float* sums, std::int64_t count) {
    return sum_in_lanes(count, [&](std::int64_t index) {
        sums[index] += std::abs(values[index]);
        return std::abs(values[index]);
    });
}

}  // namespace crosstile
