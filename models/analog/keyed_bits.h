#pragma once

#include <cstdint>

namespace crosstile {

/// A 32-bit mixer with two keyed rounds, which vectorises where a 64-bit one would not. `Words` is
/// std::uint32_t, or a vector of them.
template <typename Words>
[[gnu::always_inline]] inline Words keyed_bits(std::uint64_t key, Words index) {
    Words bits = index * 0x9E3779B9U + static_cast<std::uint32_t>(key);
    bits = (bits ^ (bits >> 16U)) * 0x21F0AAADU;
    bits = ((bits ^ (bits >> 15U)) + static_cast<std::uint32_t>(key >> 32U)) * 0x735A2D97U;
    bits = (bits ^ (bits >> 15U)) * 0x21F0AAADU;
    return bits ^ (bits >> 16U);
}

}  // namespace crosstile
