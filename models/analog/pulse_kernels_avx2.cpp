#if defined(__x86_64__)

#include <immintrin.h>

#include "models/analog/pulse_kernels_body.h"

namespace crosstile {
namespace {

/// For each byte and each of its bits: how many lower bits are set, under the bit itself as a sign.
struct BitRanks {
    alignas(32) std::uint32_t of[256][8] = {};

    constexpr BitRanks() {
        for (unsigned bits = 0; bits < 256; ++bits) {
            for (unsigned lane = 0; lane < 8; ++lane) {
                of[bits][lane] = (bits >> lane << 31U) |
                                 static_cast<unsigned>(__builtin_popcount(bits % (1U << lane)));
            }
        }
    }
};

constexpr BitRanks bit_ranks;

/// See Avx512 for what each does.
struct Avx2 {
    static constexpr int lanes = 8;
    using Floats = __m256;
    using Words [[gnu::vector_size(32)]] = std::uint32_t;
    using Integers [[gnu::vector_size(32)]] = std::int32_t;

    static __m256i ranks_of(unsigned bits) {
        return _mm256_load_si256(reinterpret_cast<const __m256i*>(bit_ranks.of[bits & 255U]));
    }
    static Floats load_first(const float* values, std::int64_t count) {
        return count >= lanes ? _mm256_loadu_ps(values)
                              : _mm256_maskload_ps(values, ranks_of((1U << count) - 1));
    }
    static Floats load_quarters(const float* first, const std::int32_t* indices) {
        return _mm256_loadu2_m128(first + std::int64_t{8} * indices[4],
                                  first + std::int64_t{8} * indices[0]);
    }
    static Floats zip_low(Floats a, Floats b) { return _mm256_unpacklo_ps(a, b); }
    static Floats zip_high(Floats a, Floats b) { return _mm256_unpackhi_ps(a, b); }
    static unsigned less(Floats a, Floats b) {
        return static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)));
    }
    static Floats choose(unsigned bits, Floats if_set, Floats if_clear) {
        return _mm256_blendv_ps(if_clear, if_set, _mm256_castsi256_ps(ranks_of(bits)));
    }
    static Floats expand(unsigned bits, const float* values) {
        return _mm256_permutevar8x32_ps(_mm256_loadu_ps(values), ranks_of(bits));
    }
    static Floats clamp(Floats value, Floats lower, Floats upper) {
        return _mm256_max_ps(_mm256_min_ps(value, upper), lower);
    }
};

}  // namespace

const PulseKernels avx2_pulse_kernels{
    PulseKernelsOn<Avx2>::draw_lines, PulseKernelsOn<Avx2>::draw_trains,
    PulseKernelsOn<Avx2>::pulse_row, PulseKernelsOn<Avx2>::pulse_rows};

}  // namespace crosstile

#endif
