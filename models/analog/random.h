#pragma once

#include <cmath>
#include <cstdint>

namespace crosstile {

/// Counter-based random numbers: a value depends on its key and its index, never on the order in
/// which values are drawn. The mixer is SplitMix64's.
class RandomKey {
public:
    constexpr RandomKey() = default;
    constexpr explicit RandomKey(std::uint64_t seed) : key_(mix(seed + increment)) {}

    /// An independent key for each list of labels.
    template <typename... Labels>
    [[nodiscard]] constexpr RandomKey with(Labels... labels) const {
        RandomKey child = *this;
        ((child.key_ = mix(mix(child.key_) + increment * (static_cast<std::uint64_t>(labels) + 1))),
         ...);
        return child;
    }

    [[nodiscard]] constexpr std::uint64_t bits(std::int64_t index) const {
        return mix(key_ + increment * static_cast<std::uint64_t>(index + 1));
    }
    /// In [0, 1).
    [[nodiscard]] constexpr float uniform(std::int64_t index) const {
        return static_cast<float>(bits(index) >> 40U) * 0x1p-24F;
    }

private:
    static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15;

    static constexpr std::uint64_t mix(std::uint64_t value) {
        value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9;
        value = (value ^ (value >> 27U)) * 0x94D049BB133111EB;
        return value ^ (value >> 31U);
    }

    std::uint64_t key_ = 0;
};

/// Reduced precision p: steps of 1/p. `u` is 0.5 for the nearest step, or uniform in [0, 1) for
/// unbiased stochastic rounding.
inline float reduce_precision(float value, float precision, float u) {
    const float scaled = std::abs(value) * precision;
    const float whole = std::floor(scaled);
    return std::copysign((whole + (u < scaled - whole ? 1.0F : 0.0F)) / precision, value);
}

}  // namespace crosstile
