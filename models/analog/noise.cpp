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

constexpr std::int64_t normal_block = 2 * simd_width;
constexpr std::int64_t most_normal_blocks = 16;

/// An angle in the right half of the circle, and one bit of `turn` for which half.
CROSSTILE_INLINE void point_on_circle(float radius, std::uint32_t turn, float& x, float& y) {
    const float angle =
        static_cast<float>(static_cast<std::int32_t>(turn)) * (1.57079633F * 0x1p-31F);
    const float square = angle * angle;
    const float sine =
        angle *
        (1.0F + square * (-0.16666667F + square * (8.3333333e-3F +
                                                   square * (-1.9841270e-4F + square * 2.70e-6F))));
    const float cosine =
        1.0F + square * (-0.5F + square * (4.1666667e-2F +
                                           square * (-1.3888889e-3F + square * 2.4134e-5F)));
    y = radius * sine;
    x = std::bit_cast<float>(std::bit_cast<std::uint32_t>(radius * cosine) ^ (turn << 31U));
}

using NormalBits = std::uint32_t[normal_block];

CROSSTILE_INLINE void draw_bits(std::uint64_t key, std::int64_t first, NormalBits& bits) {
    const auto start = static_cast<std::uint32_t>(first);
#pragma omp simd
    for (std::uint32_t lane = 0; lane < normal_block; ++lane) {
        bits[lane] = keyed_bits(key, start + lane);
    }
}

/// Box and Muller's method, for blocks of 16 pairs. In one loop, its chain of dependent operations
/// would be too long for the processor to overlap with the next.
CROSSTILE_INLINE void make_normal(const NormalBits* bits, std::int64_t blocks, float* values) {
    float squares[most_normal_blocks][simd_width];
    for (std::int64_t block = 0; block < blocks; ++block) {
#pragma omp simd
        for (std::int64_t lane = 0; lane < simd_width; ++lane) {
            const auto size = static_cast<std::int32_t>(bits[block][lane] >> 1U);
            squares[block][lane] =
                std::abs(-2.0F * quick_log((static_cast<float>(size) + 0.5F) * 0x1p-31F));
        }
    }
    for (std::int64_t block = 0; block < blocks; ++block, values += normal_block) {
#pragma omp simd
        for (std::int64_t lane = 0; lane < simd_width; ++lane) {
            point_on_circle(std::sqrt(squares[block][lane]), bits[block][lane + simd_width],
                            values[lane + simd_width], values[lane]);
        }
    }
}

CROSSTILE_INLINE void draw_normal_blocks(std::uint64_t key, std::int64_t first, std::int64_t blocks,
                                         float* values) {
    NormalBits bits[most_normal_blocks];
    for (std::int64_t block = 0; block < blocks; ++block) {
        draw_bits(key, first + block * normal_block, bits[block]);
    }
    make_normal(bits, blocks, values);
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
    const std::uint64_t bits = key.bits(0);
    std::int64_t first = 0;
    while (first + normal_block <= count) {
        const std::int64_t blocks = std::min((count - first) / normal_block, most_normal_blocks);
        draw_normal_blocks(bits, first, blocks, values + first);
        first += blocks * normal_block;
    }
    if (first < count) {
        float last[normal_block];
        draw_normal_blocks(bits, first, 1, last);
        std::copy_n(last, count - first, values + first);
    }
}

CROSSTILE_DISPATCH void fill_normals(const RandomKey* keys, std::int64_t key_count,
                                     std::int64_t each, float* values) {
    NormalBits bits[most_normal_blocks];
    std::int64_t blocks = 0;
    for (std::int64_t index = 0; index < key_count; ++index) {
        for (std::int64_t first = 0; first < each; first += normal_block) {
            draw_bits(keys[index].bits(0), first, bits[blocks]);
            if (++blocks == most_normal_blocks) {
                make_normal(bits, blocks, values);
                values += blocks * normal_block;
                blocks = 0;
            }
        }
    }
    make_normal(bits, blocks, values);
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
