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

    using Words = typename Unit::Words;
    using Integers = typename Unit::Integers;

    static Words first_indices() {
        Words indices = {};
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; ++lane) {
            indices[lane] = static_cast<std::uint32_t>(lane);
        }
        return indices;
    }
    static Vector chances(const float* values, std::int64_t count, float gain) {
        const auto bits = reinterpret_cast<Words>(Unit::load_first(values, count));
        return gain * reinterpret_cast<Vector>(bits & 0x7FFFFFFFU);
    }
    static Vector uniforms(std::uint64_t key_bits, Words indices) {
        const auto drawn = reinterpret_cast<Integers>(keyed_bits(key_bits, indices) >> 8U);
        return __builtin_convertvector(drawn, Vector) * 0x1p-24F;
    }

    static std::int32_t draw_lines(std::uint64_t key_bits, const float* values, std::int64_t count,
                                   float gain, std::uint64_t* bits) {
        Words indices = first_indices();
        std::int32_t set = 0;
        for (std::int64_t first = 0; first < count; ++bits) {
            std::uint64_t word = 0;
            for (int shift = 0; shift < 64 && first < count; shift += lanes, first += lanes) {
                word |= std::uint64_t{Unit::less(uniforms(key_bits, indices),
                                                 chances(values + first, count - first, gain))}
                        << shift;
                indices += lanes;
            }
            *bits = word;
            set += __builtin_popcountll(word);
        }
        return set;
    }

    static std::int64_t draw_trains(const std::uint64_t* key_bits, const std::int32_t* weights,
                                    std::int64_t slots, const float* values, std::int64_t count,
                                    float gain, std::uint32_t* trains) {
        Words indices = first_indices();
        std::int64_t sum = 0;
        for (std::int64_t first = 0; first < count; first += lanes, indices += lanes) {
            const Vector chance = chances(values + first, count - first, gain);
            Words train = {};
            for (std::int64_t slot = 0; slot < slots; ++slot) {
                const Vector uniform = uniforms(key_bits[slot], indices);
                train = uniform < chance ? train | 1U << slot : train;
                sum +=
                    std::int64_t{weights[slot]} * __builtin_popcount(Unit::less(uniform, chance));
            }
            __builtin_memcpy(trains + first, &train, sizeof(train));
        }
        return sum;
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

    static constexpr std::int32_t in_order[16] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                  8, 9, 10, 11, 12, 13, 14, 15};
    static bool are_neighbours(const std::int32_t* indices) {
        return indices[lanes - 1] - indices[0] == lanes - 1 &&
               indices[lanes - 1] != indices[lanes - 2];
    }

    /// `Step` is 2 if every two cells share a cache line.
    template <int Step>
    [[gnu::always_inline]] static void fetch(const RowPulses& row, std::int64_t first,
                                             const std::int32_t* indices, Vector (&front)[4],
                                             Vector (&back)[4]) {
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; lane += Step) {
            __builtin_prefetch(row.cells_ahead + first + indices[lane]);
        }
        __builtin_prefetch(row.seen + first + indices[0]);
        __builtin_prefetch(row.seen + first + indices[lanes / 2]);
        __builtin_prefetch(row.seen + first + indices[lanes - 1]);
        transpose(row.cells + first, indices, 0, front);
        transpose(row.cells + first, indices, 4, back);
    }

    static void load(const TrainColumns& columns, const RowPulses& row, std::int64_t groups,
                     Devices* devices) {
        for (std::int64_t group = 0; group < groups; ++group) {
            const std::int32_t* indices = columns.indices + group * lanes;
            Vector front[4];
            Vector back[4];
            are_neighbours(indices) ? fetch<2>(row, indices[0], in_order, front, back)
                                    : fetch<1>(row, 0, indices, front, back);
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

    [[gnu::always_inline]] static Vector stepped(const Devices& own, Vector weight, unsigned firing,
                                                 Vector noise, float scaled_spread,
                                                 float plain_spread) {
        const Vector moved =
            weight + own.step * ((1 - own.slope * weight) * (1 + scaled_spread * noise) +
                                 plain_spread * noise);
        return Unit::choose(firing, Unit::clamp(moved, own.lower, own.upper), weight);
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
                own.weight =
                    stepped(own, own.weight, firing, Unit::expand(firing, slot.noise + used),
                            scaled_spread, plain_spread);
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
            if (row.may_rewrite_seen && are_neighbours(indices)) {
                Cell* first = cells + indices[0];
                __builtin_memcpy(seen + indices[0], &own.reference, sizeof(Vector));
#pragma GCC unroll 16
                for (int lane = 0; lane < lanes; ++lane) {
                    first[lane].weight = own.weight[lane];
                }
                continue;
            }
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

    static void pulse_rows(const TrainColumns& columns, const RowPulses* rows) {
        const std::int64_t groups = (columns.count + lanes - 1) / lanes;
        Devices devices[rows_abreast][16 / lanes];
        std::int64_t most = 0;
        for (int row = 0; row < rows_abreast; ++row) {
            load(columns, rows[row], groups, devices[row]);
            most = rows[row].slot_count > most ? rows[row].slot_count : most;
        }
        const float scaled_spread = rows[0].scaled_spread;
        const float plain_spread = rows[0].plain_spread;
        for (std::int64_t group = 0; group < groups; ++group) {
            const auto shift = static_cast<unsigned>(group * lanes);
            Vector weights[rows_abreast];
#pragma GCC unroll 4
            for (int row = 0; row < rows_abreast; ++row) {
                weights[row] = devices[row][group].weight;
            }
            for (std::int64_t index = 0; index < most; ++index) {
#pragma GCC unroll 4
                for (int row = 0; row < rows_abreast; ++row) {
                    // A row that has run out takes its first slot again, and nothing fires.
                    const std::int64_t is_live = (index - rows[row].slot_count) >> 63;
                    const RowSlot& slot = rows[row].slots[index & is_live];
                    const unsigned word = columns.fire[slot.slot] & static_cast<unsigned>(is_live);
                    const float* noise =
                        slot.noise + (lanes == 16 ? 0 : __builtin_popcount(word % (1U << shift)));
                    const unsigned firing = lanes == 16 ? word : word >> shift;
                    weights[row] =
                        stepped(devices[row][group], weights[row], firing,
                                Unit::expand(firing, noise), scaled_spread, plain_spread);
                }
            }
#pragma GCC unroll 4
            for (int row = 0; row < rows_abreast; ++row) {
                devices[row][group].weight = weights[row];
            }
        }
        for (int row = 0; row < rows_abreast; ++row) {
            store(columns, rows[row], groups, devices[row]);
        }
    }
};

}  // namespace crosstile
