#include "models/analog/noise.h"

#include <algorithm>
#include <bit>

#include "models/analog/keyed_bits.h"
#include "models/analog/simd.h"

namespace crosstile {
namespace {

/// The natural logarithm of a positive number, to 1e-6, by the series of artanh.
CROSSTILE_INLINE float quick_log(float value) {
    const std::int32_t shifted = std::bit_cast<std::int32_t>(value) - 0x3F3504F3;  // sqrt(1/2)
    const auto mantissa = std::bit_cast<float>((shifted & 0x7FFFFF) + 0x3F3504F3);
    const float ratio = (mantissa - 1.0F) / (mantissa + 1.0F);
    const float square = ratio * ratio;
    return static_cast<float>(shifted >> 23) * 0.69314718F +
           ratio * (2.0F + square * (0.66666667F + square * (0.4F + square * 0.29F)));
}

/// Box and Muller's method, for 16 pairs.
CROSSTILE_INLINE void normal_block(std::uint64_t key, std::uint32_t first, float* values) {
#pragma omp simd
    for (std::uint32_t lane = 0; lane < simd_width; ++lane) {
        const auto size = static_cast<std::int32_t>(keyed_bits(key, first + lane) >> 1U);
        const std::uint32_t turn = keyed_bits(key, first + lane + std::uint32_t{simd_width});
        const float radius =
            std::sqrt(std::abs(-2.0F * quick_log((static_cast<float>(size) + 0.5F) * 0x1p-31F)));
        // An angle in the right half of the circle, and one bit for which half.
        const float angle =
            static_cast<float>(static_cast<std::int32_t>(turn)) * (1.57079633F * 0x1p-31F);
        const float square = angle * angle;
        const float sine =
            angle * (1.0F + square * (-0.16666667F +
                                      square * (8.3333333e-3F +
                                                square * (-1.9841270e-4F + square * 2.70e-6F))));
        const float cosine =
            1.0F + square * (-0.5F + square * (4.1666667e-2F +
                                               square * (-1.3888889e-3F + square * 2.4134e-5F)));
        values[lane] = radius * sine;
        values[lane + simd_width] =
            std::bit_cast<float>(std::bit_cast<std::uint32_t>(radius * cosine) ^ (turn << 31U));
    }
}

float poisson_count(float mean, float uniform, float normal) {
    if (mean > 64.0F) {  // the normal limit, with a term for the skew
        return std::max(std::round(mean + std::sqrt(mean) * normal + (normal * normal - 1) / 6),
                        0.0F);
    }
    double term = std::exp(-static_cast<double>(mean));
    double below = term;
    int count = 0;
    while (below <= uniform && count < 256) {
        term *= static_cast<double>(mean) / ++count;
        below += term;
    }
    return static_cast<float>(count);
}

}  // namespace

CROSSTILE_DISPATCH void fill_normal(RandomKey key, float* values, std::int64_t count) {
    constexpr std::int64_t block = 2 * simd_width;
    const std::uint64_t bits = key.bits(0);
    std::int64_t first = 0;
    for (; first + block <= count; first += block) {
        normal_block(bits, static_cast<std::uint32_t>(first), values + first);
    }
    if (first < count) {
        float last[block];
        normal_block(bits, static_cast<std::uint32_t>(first), last);
        std::copy_n(last, count - first, values + first);
    }
}

CROSSTILE_DISPATCH void fill_uniform(RandomKey key, float* values, std::int64_t count) {
    const std::uint64_t bits = key.bits(1);
#pragma omp simd
    for (std::int32_t index = 0; index < static_cast<std::int32_t>(count); ++index) {
        values[index] = static_cast<float>(static_cast<std::int32_t>(
                            keyed_bits(bits, static_cast<std::uint32_t>(index)) >> 8U)) *
                        0x1p-24F;
    }
}

CROSSTILE_DISPATCH void add_noise(NoiseShape shape, RandomKey key, float deviation, float* values,
                                  std::int64_t count, float* scratch) {
    if (shape == NoiseShape::gaussian || shape == NoiseShape::poisson) {
        fill_normal(key, scratch, count);
    } else {
        fill_uniform(key, scratch, count);
    }
    if (shape == NoiseShape::poisson) {
        const float quantum = deviation * deviation;
        for (std::int64_t index = 0; index < count; ++index) {
            const float quanta = poisson_count(std::abs(values[index]) / quantum,
                                               key.uniform(index + 2), scratch[index]);
            values[index] = std::copysign(quanta * quantum, values[index]);
        }
        return;
    }
    for (std::int64_t index = 0; shape != NoiseShape::gaussian && index < count; ++index) {
        const float centred = 2.0F * scratch[index] - 1.0F + 0x1p-24F;
        scratch[index] =
            shape == NoiseShape::uniform
                ? 1.7320508F * centred
                : std::copysign(0.70710678F * std::log(1.0F - std::abs(centred)), centred);
    }
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        values[index] += deviation * scratch[index];
    }
}

}  // namespace crosstile
