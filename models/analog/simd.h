#pragma once

#include <cstdint>
#include <cstring>

// Kernels are written once on vectors of 16 floats, and compiled for each instruction set. The
// loader picks one. No kernel fuses a multiply and an add unless it says so, so all agree exactly.

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define CROSSTILE_DISPATCH \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define CROSSTILE_DISPATCH
#endif

/// For a kernel's helpers, which would otherwise be compiled for the oldest instruction set.
#define CROSSTILE_INLINE [[gnu::always_inline]] inline

namespace crosstile {

inline constexpr std::int64_t simd_width = 16;

constexpr std::int64_t padded(std::int64_t count) {
    return (count + simd_width - 1) / simd_width * simd_width;
}

}  // namespace crosstile
