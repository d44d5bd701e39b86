#include "models/analog/product.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace crosstile {
namespace {

/// One group's matrix and vectors.
struct Operands {
    Vectors<const float> weights;
    std::int64_t rows;
    std::int64_t columns;
    Vectors<const float> x;
    Vectors<float> y;
};

template <int Lanes>
struct Register {
    using Type [[gnu::vector_size(Lanes * sizeof(float)), gnu::aligned(4), gnu::may_alias]] = float;
};

/// `Count` vectors times `Wide` registers of columns, over the rows in `listed`, or all if null.
template <int Lanes, int Count, int Wide>
CROSSTILE_INLINE void forward_block(const Operands& in, std::int64_t first, std::int64_t column,
                                    const std::int32_t* listed, std::int64_t rows) {
    using Vector = typename Register<Lanes>::Type;
    Vector sums[Count][Wide] = {};
    for (std::int64_t index = 0; index < rows; ++index) {
        const std::int64_t row = listed == nullptr ? index : listed[index];
        const auto* weights = reinterpret_cast<const Vector*>(in.weights[row] + column);
#pragma GCC unroll 8
        for (int vector = 0; vector < Count; ++vector) {
            const float input = in.x[first + vector][row];
#pragma GCC unroll 8
            for (int part = 0; part < Wide; ++part) {
                sums[vector][part] += input * weights[part];
            }
        }
    }
#pragma GCC unroll 8
    for (int vector = 0; vector < Count; ++vector) {
#pragma GCC unroll 8
        for (int part = 0; part < Wide; ++part) {
            reinterpret_cast<Vector*>(in.y[first + vector] + column)[part] = sums[vector][part];
        }
    }
}

template <int Lanes, int Count, int Wide>
CROSSTILE_INLINE void forward_vectors(const Operands& in, std::int64_t first, std::int64_t column,
                                      const std::int32_t* listed, std::int64_t rows) {
    constexpr std::int64_t step = std::int64_t{Lanes} * Wide;
    for (; column + step - Lanes < in.columns; column += step) {
        forward_block<Lanes, Count, Wide>(in, first, column, listed, rows);
    }
    if constexpr (Wide > 1) {
        forward_vectors<Lanes, Count, Wide / 2>(in, first, column, listed, rows);
    }
}

/// A panel of columns stays in the cache while `count` vectors, an even number above 2, go by.
template <int Lanes, int Wide>
CROSSTILE_INLINE void forward_panels(const Operands& in, std::int64_t count, std::int64_t column) {
    constexpr std::int64_t step = std::int64_t{Lanes} * Wide;
    for (; column + step - Lanes < in.columns; column += step) {
        std::int64_t first = 0;
        for (; first + 6 <= count && count - first != 8; first += 6) {
            forward_block<Lanes, 6, Wide>(in, first, column, nullptr, in.rows);
        }
        for (; first < count; first += 4) {
            forward_block<Lanes, 4, Wide>(in, first, column, nullptr, in.rows);
        }
    }
    if constexpr (Wide > 1) {
        forward_panels<Lanes, Wide / 2>(in, count, column);
    }
}

CROSSTILE_INLINE bool are_sixteen_zeros(const float* values) {
    std::uint64_t words[8];
    std::memcpy(words, values, sizeof(words));
    return (words[0] | words[1] | words[2] | words[3] | words[4] | words[5] | words[6] |
            words[7]) == 0;
}

/// Adding a zero changes no sum, so one or two vectors can leave out the rows that neither drives.
template <int Lanes, int Count, int Wide>
CROSSTILE_INLINE void forward_sparse(const Operands& in, std::int64_t first) {
    thread_local std::vector<std::int32_t> rows;
    rows.resize(std::max(rows.size(), static_cast<std::size_t>(in.rows) + 1));
    std::int32_t* listed = rows.data();
    std::int64_t count = 0;
    const float* one = in.x[first];
    const float* other = in.x[first + Count - 1];
    for (std::int32_t begin = 0; begin < in.rows; begin += 16) {
        if (are_sixteen_zeros(one + begin) && are_sixteen_zeros(other + begin)) {
            continue;
        }
        for (std::int32_t row = begin; row < std::min<std::int64_t>(begin + 16, in.rows); ++row) {
            listed[count] = row;
            count += static_cast<int>(std::abs(one[row]) + std::abs(other[row]) != 0);
        }
    }
    forward_vectors<Lanes, Count, Wide>(in, first, 0, listed, count);
}

template <int Lanes>
CROSSTILE_INLINE float lane_sum(const typename Register<Lanes>::Type& vector) {
    if constexpr (Lanes == 2) {
        return vector[0] + vector[1];
    } else {
        typename Register<Lanes / 2>::Type halves[2];
        std::memcpy(halves, &vector, sizeof(halves));
        return lane_sum<Lanes / 2>(halves[0] + halves[1]);
    }
}

/// Each register holds sums in runs of 2 x `Half` lanes. Adds the halves of every run of a pair of
/// registers, and leaves them all in register number `pair`.
template <int Half, std::size_t... Lane>
CROSSTILE_INLINE void fold_pair(typename Register<sizeof...(Lane)>::Type* sums, std::int64_t pair,
                                std::index_sequence<Lane...> /*lanes*/) {
    const auto a = sums[2 * pair];
    const auto b = sums[2 * pair + 1];
    sums[pair] = __builtin_shufflevector(a, b, (Lane / Half * 2 * Half + Lane % Half)...) +
                 __builtin_shufflevector(a, b, (Lane / Half * 2 * Half + Lane % Half + Half)...);
}

/// Leaves lane_sum() of each of `Lanes` registers in a lane of the first.
template <int Lanes, int Half = Lanes / 2>
CROSSTILE_INLINE void fold_registers(typename Register<Lanes>::Type* sums) {
#pragma GCC unroll 8
    for (std::int64_t pair = 0; pair < Half; ++pair) {
        fold_pair<Half>(sums, pair, std::make_index_sequence<Lanes>());
    }
    if constexpr (Half > 1) {
        fold_registers<Lanes, Half / 2>(sums);
    }
}

template <int Lanes, int Count, int Tall>
CROSSTILE_INLINE void backward_vectors(const Operands& in, std::int64_t first, std::int64_t row) {
    using Vector = typename Register<Lanes>::Type;
    for (; row + Tall <= in.rows; row += Tall) {
        Vector sums[Count * Tall] = {};
        for (std::int64_t column = 0; column < in.columns; column += Lanes) {
#pragma GCC unroll 8
            for (int vector = 0; vector < Count; ++vector) {
#pragma GCC unroll 8
                for (int line = 0; line < Tall; ++line) {
                    sums[vector * Tall + line] +=
                        *reinterpret_cast<const Vector*>(in.x[first + vector] + column) *
                        *reinterpret_cast<const Vector*>(in.weights[row + line] + column);
                }
            }
        }
        if constexpr (Count * Tall == Lanes) {
            fold_registers<Lanes>(sums);
#pragma GCC unroll 16
            for (int index = 0; index < Lanes; ++index) {
                in.y[first + index / Tall][row + index % Tall] = sums[0][index];
            }
        } else {
#pragma GCC unroll 32
            for (int index = 0; index < Count * Tall; ++index) {
                in.y[first + index / Tall][row + index % Tall] = lane_sum<Lanes>(sums[index]);
            }
        }
    }
    if constexpr (Tall > 1) {
        backward_vectors<Lanes, Count, 1>(in, first, row);
    }
}

/// `Wide` is as many registers across as leave room for six vectors.
template <int Lanes, int Wide>
CROSSTILE_INLINE void multiply_with(const Operands& in, ReadDirection direction,
                                    std::int64_t count) {
    std::int64_t first = 0;
    if (direction == ReadDirection::backward) {
        for (; first + 4 <= count; first += 4) {
            backward_vectors<Lanes, 4, Wide>(in, first, 0);
        }
        for (; first < count; ++first) {
            backward_vectors<Lanes, 1, 8>(in, first, 0);
        }
        return;
    }
    if (count >= 4) {
        first = count - count % 2;
        forward_panels<Lanes, Wide>(in, first, 0);
    }
    for (; first + 2 <= count; first += 2) {
        forward_sparse<Lanes, 2, 2 * Wide>(in, first);
    }
    if (first < count) {
        forward_sparse<Lanes, 1, 8>(in, first);
    }
}

using GroupKernel = void (*)(const Operands&, ReadDirection, std::int64_t);

void multiply_portably(const Operands& in, ReadDirection direction, std::int64_t count) {
    multiply_with<4, 2>(in, direction, count);
}

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
[[gnu::target("avx2,fma")]] void multiply_avx2(const Operands& in, ReadDirection direction,
                                               std::int64_t count) {
    multiply_with<8, 2>(in, direction, count);
}
[[gnu::target("avx512f,fma")]] void multiply_avx512(const Operands& in, ReadDirection direction,
                                                    std::int64_t count) {
    multiply_with<16, 4>(in, direction, count);
}
GroupKernel kernel_for(InstructionSet set) {
    return set == InstructionSet::avx512
               ? multiply_avx512
               : (set == InstructionSet::avx2 ? multiply_avx2 : multiply_portably);
}
#else
GroupKernel kernel_for(InstructionSet /*set*/) { return multiply_portably; }
#endif

}  // namespace

// A group's results run past its end, and the next group's overwrite them.
void multiply(const WeightMatrix& weights, ReadDirection direction, Vectors<const float> x,
              Vectors<float> y, std::int64_t count, InstructionSet set) {
    const GroupKernel kernel = kernel_for(set);
    const BlockShape& shape = weights.shape();
    const bool is_forward = direction == ReadDirection::forward;
    for (std::int64_t group = 0; group < shape.groups; ++group) {
        kernel({{weights[group * shape.rows], weights.stride()},
                shape.rows,
                shape.columns,
                {x.data + group * (is_forward ? shape.rows : shape.columns), x.stride},
                {y.data + group * (is_forward ? shape.columns : shape.rows), y.stride}},
               direction, count);
    }
}

CROSSTILE_DISPATCH void add_multiple(float factor, const float* from, float* to,
                                     std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] += factor * from[index];
    }
}

namespace {

/// Magnitudes order as their bits do, with infinity and then NaN above every number.
CROSSTILE_DISPATCH std::int32_t largest_bits(const float* values, std::int64_t count) {
    const auto bits_of = [values](std::int64_t index) {
        return __builtin_bit_cast(std::int32_t, values[index]) & 0x7FFFFFFF;
    };
    std::int32_t largest = 0;
    if (count < simd_width) {
        for (std::int64_t index = 0; index < count; ++index) {
            largest = std::max(largest, bits_of(index));
        }
        return largest;
    }
    // The last vector overlaps the one before it, which spares a scalar tail.
    using Bits [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = std::int32_t;
    Bits peaks[2] = {};
    for (std::int64_t first = 0; first < count; first += simd_width) {
        const Bits* bits =
            reinterpret_cast<const Bits*>(values + std::min(first, count - simd_width));
#pragma GCC unroll 2
        for (int half = 0; half < 2; ++half) {
            const Bits sizes = bits[half] & 0x7FFFFFFF;
            peaks[half] = sizes > peaks[half] ? sizes : peaks[half];
        }
    }
    Bits peak = peaks[0] > peaks[1] ? peaks[0] : peaks[1];
    Bits other = __builtin_shufflevector(peak, peak, 4, 5, 6, 7, 0, 1, 2, 3);
    peak = peak > other ? peak : other;
    other = __builtin_shufflevector(peak, peak, 2, 3, 0, 1, 6, 7, 4, 5);
    peak = peak > other ? peak : other;
    return std::max(peak[0], peak[1]);
}

}  // namespace

float peak_of(const float* values, std::int64_t count) {
    return __builtin_bit_cast(float, largest_bits(values, count));
}

bool are_finite(const float* values, std::int64_t count) {
    return std::isfinite(peak_of(values, count));
}

}  // namespace crosstile
