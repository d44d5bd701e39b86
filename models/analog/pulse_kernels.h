#pragma once

#include <cstdint>

#include "models/analog/device.h"
#include "models/analog/instruction_set.h"

// The inner loops of a pulsed update, for vector units. They give the bits that the plain loops in
// pulse_train.cpp and device_array.cpp give.

namespace crosstile {

/// The columns that fire in any slot of a train. Bits come 16 to a word, in the columns' order.
struct TrainColumns {
    std::int64_t count = 0;
    std::int64_t words = 0;
    const std::int32_t* indices = nullptr;  ///< The last is repeated to fill its word.
    const std::uint16_t* are_negative = nullptr;
    const std::uint16_t* fire = nullptr;  ///< By slot.
};

/// A slot in which an input fires, with a normal number for each column that fires in it.
struct RowSlot {
    std::int64_t slot;
    const float* noise;        ///< 16 more floats can be read past its end.
    const float* write_noise;  ///< Likewise.
};

/// All the pulses on one input's devices, whose step is linear in the weight.
struct RowPulses {
    Cell* cells;
    float* seen;
    const Cell* cells_ahead;  ///< Of the next input, to prefetch.
    bool is_negative;
    const RowSlot* slots;
    std::int64_t slot_count;
    float scaled_spread;
    float plain_spread;
    float write_noise;
    bool may_rewrite_seen;  ///< What a read sees is always the weight less the reference.
    float* scratch;         ///< pulse_scratch_floats for each word of columns, aligned to a line.
};

inline constexpr int rows_abreast = 4;
inline constexpr std::int64_t pulse_scratch_floats = std::int64_t{7} * 16;

struct PulseKernels {
    /// Sets a line's bit if fill_uniform's number for it is below `gain` times its magnitude.
    /// `key_bits` is key.bits(1). It writes whole words of 64, and returns how many it set.
    std::int32_t (*draw_lines)(std::uint64_t key_bits, const float* values, std::int64_t count,
                               float gain, std::uint64_t* bits);
    /// The same for up to 32 slots, with a bit for each in a word for each line; it writes whole
    /// vectors. Returns the sum, over the bits that it set, of their slots' `weights`.
    std::int64_t (*draw_trains)(const std::uint64_t* key_bits, const std::int32_t* weights,
                                std::int64_t slots, const float* values, std::int64_t count,
                                float gain, std::uint32_t* trains);
    void (*pulse_row)(const TrainColumns& columns, const RowPulses& row);
    /// For one word of columns without write noise, where each slot would wait for the last: takes
    /// `rows_abreast` inputs side by side. Each has a slot, and they share the first one's spreads.
    void (*pulse_rows)(const TrainColumns& columns, const RowPulses* rows);
};

/// Null for the portable set, which takes the plain loops.
const PulseKernels* pulse_kernels(InstructionSet set);

extern const PulseKernels avx2_pulse_kernels;
extern const PulseKernels avx512_pulse_kernels;

}  // namespace crosstile
