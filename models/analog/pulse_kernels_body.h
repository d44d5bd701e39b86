#pragma once

#include "models/analog/keyed_bits.h"
#include "models/analog/pulse_kernels.h"

// Each file that includes this is compiled for its own instruction set, and supplies `Unit`.
// Nothing here may call an inline function of a library, whose copy the linker could pick for all.

namespace crosstile {

template <typename Unit>
struct PulseKernelsOn {
    using Vector = typename Unit::Floats;
    static constexpr int lanes = Unit::lanes;

    static void draw_lines(std::uint64_t key_bits, const float* values, std::int64_t count,
                           float gain, std::uint64_t* bits) {
        using Words = typename Unit::Words;
        using Integers = typename Unit::Integers;
        Words indices;
        for (int lane = 0; lane < lanes; ++lane) {
            indices[lane] = static_cast<std::uint32_t>(lane);
        }
        for (std::int64_t first = 0; first < count; ++bits) {
            std::uint64_t word = 0;
            for (int shift = 0; shift < 64 && first < count; shift += lanes, first += lanes) {
                const Vector value = Unit::load_first(values + first, count - first);
                const auto size =
                    reinterpret_cast<Vector>(reinterpret_cast<Words>(value) << 1U >> 1U);
                const auto drawn = reinterpret_cast<Integers>(keyed_bits(key_bits, indices) >> 8U);
                word |= std::uint64_t{Unit::less(__builtin_convertvector(drawn, Vector) * 0x1p-24F,
                                                 gain * size)}
                        << shift;
                indices += lanes;
            }
            *bits = word;
        }
    }

    /// A register of devices, with the step and the slope of the way that they go.
    struct Devices {
        Vector weight;
        Vector reference;
        Vector step;
        Vector slope;
        Vector upper;
        Vector lower;
        Vector write_noise;
    };

    static unsigned bits_at(const std::uint16_t* words, std::int64_t group) {
        if constexpr (lanes == 16) {
            return words[group];
        } else {
            return reinterpret_cast<const std::uint8_t*>(words)[group];
        }
    }

    /// Four floats of each cell, from `offset` on, as a register for each.
    [[gnu::always_inline]] static void transpose(const Cell* cells, const std::int32_t* indices,
                                                 int offset, Vector (&fields)[4]) {
        const float* first = reinterpret_cast<const float*>(cells) + offset;
        const Vector a = Unit::load_quarters(first, indices);
        const Vector b = Unit::load_quarters(first, indices + 1);
        const Vector c = Unit::load_quarters(first, indices + 2);
        const Vector d = Unit::load_quarters(first, indices + 3);
        const Vector low[2] = {Unit::zip_low(a, c), Unit::zip_low(b, d)};
        const Vector high[2] = {Unit::zip_high(a, c), Unit::zip_high(b, d)};
        fields[0] = Unit::zip_low(low[0], low[1]);
        fields[1] = Unit::zip_high(low[0], low[1]);
        fields[2] = Unit::zip_low(high[0], high[1]);
        fields[3] = Unit::zip_high(high[0], high[1]);
    }

    static void load(const TrainColumns& columns, const RowPulses& row, std::int64_t groups,
                     Devices* devices) {
        for (std::int64_t group = 0; group < groups; ++group) {
            const std::int32_t* indices = columns.indices + group * lanes;
#pragma GCC unroll 16
            for (int lane = 0; lane < lanes; ++lane) {
                __builtin_prefetch(row.cells_ahead + indices[lane]);
            }
            Vector front[4];
            Vector back[4];
            transpose(row.cells, indices, 0, front);
            transpose(row.cells, indices, 4, back);
            const unsigned negative = bits_at(columns.are_negative, group);
            const unsigned down = row.is_negative ? negative : ~negative;
            Devices& own = devices[group];
            own.weight = front[0];
            own.reference = front[1];
            own.step = Unit::choose(down, front[3], front[2]);
            own.slope = Unit::choose(down, back[1], back[0]);
            own.upper = back[2];
            own.lower = back[3];
            own.write_noise = Vector{};
        }
    }

    template <bool HasWriteNoise>
    static void fire(const TrainColumns& columns, const RowPulses& row, std::int64_t groups,
                     Devices* devices) {
        const float scaled_spread = row.scaled_spread;
        const float plain_spread = row.plain_spread;
        for (std::int64_t index = 0; index < row.slot_count; ++index) {
            const RowSlot slot = row.slots[index];
            const std::uint16_t* fires = columns.fire + slot.slot * columns.words;
            std::int64_t used = 0;
            for (std::int64_t group = 0; group < groups; ++group) {
                const unsigned firing = bits_at(fires, group);
                Devices& own = devices[group];
                const Vector noise = Unit::expand(firing, slot.noise + used);
                const Vector weight = own.weight;
                const Vector moved =
                    weight + own.step * ((1 - own.slope * weight) * (1 + scaled_spread * noise) +
                                         plain_spread * noise);
                own.weight = Unit::choose(firing, Unit::clamp(moved, own.lower, own.upper), weight);
                if constexpr (HasWriteNoise) {
                    own.write_noise = Unit::choose(
                        firing, Unit::expand(firing, slot.write_noise + used), own.write_noise);
                }
                used += __builtin_popcount(firing);
            }
        }
    }

    static void store(const TrainColumns& columns, const RowPulses& row, std::int64_t groups,
                      Devices* devices) {
        for (std::int64_t group = 0; group < groups; ++group) {
            Devices& own = devices[group];
            own.reference = own.weight - own.reference + row.write_noise * own.write_noise;
        }
        Cell* cells = row.cells;
        float* seen = row.seen;
        for (std::int64_t group = 0; group < groups; ++group) {
            const std::int32_t* indices = columns.indices + group * lanes;
            const Devices& own = devices[group];
            const auto write = [&](int lane) {
                const std::int32_t column = indices[lane];
                cells[column].weight = own.weight[lane];
                seen[column] = own.reference[lane];
            };
            if (row.may_rewrite_seen) {
                // Backwards, so that the last column's own lane overwrites its repeats.
#pragma GCC unroll 16
                for (int lane = lanes - 1; lane >= 0; --lane) {
                    write(lane);
                }
                continue;
            }
            unsigned touched = 0;
            for (std::int64_t index = 0; index < row.slot_count; ++index) {
                touched |= bits_at(columns.fire + row.slots[index].slot * columns.words, group);
            }
            for (; touched != 0; touched &= touched - 1) {
                write(__builtin_ctz(touched));
            }
        }
    }

    static void pulse_row(const TrainColumns& columns, const RowPulses& row) {
        const std::int64_t groups = (columns.count + lanes - 1) / lanes;
        auto* devices = reinterpret_cast<Devices*>(row.scratch);
        load(columns, row, groups, devices);
        row.write_noise > 0 ? fire<true>(columns, row, groups, devices)
                            : fire<false>(columns, row, groups, devices);
        store(columns, row, groups, devices);
    }
};

}  // namespace crosstile
