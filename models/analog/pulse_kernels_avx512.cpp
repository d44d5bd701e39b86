#if defined(__x86_64__)

// GCC 12's header leaves the unused operand of an unmasked operation undefined, and warns of it.
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include "models/analog/pulse_kernels_body.h"

namespace crosstile {
namespace {

struct Avx512 {
    static constexpr int lanes = 16;
    using Floats = __m512;
    using Words [[gnu::vector_size(64)]] = std::uint32_t;
    using Integers [[gnu::vector_size(64)]] = std::int32_t;

    /// Zeros from lane `count` on.
    static Floats load_first(const float* values, std::int64_t count) {
        return _mm512_maskz_loadu_ps(count >= lanes ? 0xFFFF : (1U << count) - 1, values);
    }
    /// Four floats of every fourth of the listed cells.
    static Floats load_quarters(const float* first, const std::int32_t* indices) {
        const auto of = [&](int lane) {
            return _mm_load_ps(first + std::int64_t{8} * indices[lane]);
        };
        const Floats half = _mm512_insertf32x4(_mm512_castps128_ps512(of(0)), of(4), 1);
        return _mm512_insertf32x4(_mm512_insertf32x4(half, of(8), 2), of(12), 3);
    }
    static Floats zip_low(Floats a, Floats b) { return _mm512_unpacklo_ps(a, b); }
    static Floats zip_high(Floats a, Floats b) { return _mm512_unpackhi_ps(a, b); }
    static unsigned less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
    static Floats choose(unsigned bits, Floats if_set, Floats if_clear) {
        return _mm512_mask_blend_ps(bits, if_clear, if_set);
    }
    /// Deals `values` out to the lanes whose bits are set.
    static Floats expand(unsigned bits, const float* values) {
        // Zeroing the other lanes would make AMD's cores wait for the register's last value.
        const Floats loaded = _mm512_loadu_ps(values);
        return _mm512_mask_expand_ps(loaded, bits, loaded);
    }
    static Floats clamp(Floats value, Floats lower, Floats upper) {
        return _mm512_max_ps(_mm512_min_ps(value, upper), lower);
    }
};

}  // namespace

const PulseKernels avx512_pulse_kernels{
    PulseKernelsOn<Avx512>::draw_lines, PulseKernelsOn<Avx512>::draw_trains,
    PulseKernelsOn<Avx512>::pulse_row, PulseKernelsOn<Avx512>::pulse_rows};

}  // namespace crosstile

#endif
