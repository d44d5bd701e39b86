#include "models/analog/converters.h"

#include <algorithm>
#include <cmath>

#include "models/analog/product.h"

namespace crosstile {
namespace {

/// The top code is the bound itself, whichever way its product with the step was rounded.
CROSSTILE_INLINE float just_beyond(float bound) { return bound * (1 + 4e-7F); }

CROSSTILE_INLINE float clipped(float value, float bound) {
    return value > bound ? bound : (value < -bound ? -bound : value);
}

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
    const float beyond = just_beyond(bound);
    std::int32_t above = 0;
    std::int32_t below = 0;
#pragma omp simd reduction(+ : above, below)
    for (std::int64_t index = 0; index < count; ++index) {
        const float value = values[index];
        above += value > beyond ? 1 : 0;
        below += value < -beyond ? 1 : 0;
        values[index] = clipped(value, bound);
    }
    return {above, below};
}

CROSSTILE_DISPATCH void convert_inputs(const float* from, std::int64_t count, float divisor,
                                       float step, float bound, float* to) {
    const auto convert = [=](const float* in, float* out) __attribute__((always_inline)) {
#pragma omp simd
        for (std::int64_t lane = 0; lane < simd_width; ++lane) {
            out[lane] = clipped(step * std::nearbyint(in[lane] / divisor / step), bound);
        }
    };
    std::fill_n(to + padded(count) - simd_width, simd_width, 0.0F);
    if (count < simd_width) {
        std::copy_n(from, count, to);
        convert(to, to);
        return;
    }
    for (std::int64_t first = 0; first < count; first += simd_width) {
        const std::int64_t at = std::min(first, count - simd_width);  // the last one overlaps
        convert(from + at, to + at);
    }
}

CROSSTILE_DISPATCH Excess convert_outputs(float* values, std::int64_t count, const float* normals,
                                          float deviation, float step, float bound) {
    const auto used = static_cast<std::int32_t>(count);
    const auto whole = static_cast<std::int32_t>(padded(count));
    std::int32_t is_beyond[simd_width] = {};
    for (std::int32_t first = 0; first < whole; first += simd_width) {
        float* own = values + first;
#pragma omp simd
        for (std::int32_t lane = 0; lane < simd_width; ++lane) {
            const float value =
                step * std::nearbyint((own[lane] + deviation * normals[first + lane]) / step);
            const float kept = first + lane < used ? value : 0.0F;
            own[lane] = kept;
            is_beyond[lane] |= std::abs(kept) <= bound ? 0 : 1;
        }
    }
    std::int32_t is_any_beyond = 0;
    for (const std::int32_t lane : is_beyond) {
        is_any_beyond |= lane;
    }
    return is_any_beyond == 0 ? Excess() : clip_to_bound(values, whole, bound);
}

CROSSTILE_DISPATCH void fit_into_range(const float* from, float range, float* to,
                                       std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] = clipped(from[index], range) / range;
    }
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
