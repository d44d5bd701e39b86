#pragma once

#include <functional>

#include "models/analog/device_array.h"

namespace crosstile {

/// Values on a run of an array's lines.
struct LineValues {
    const float* values;
    std::int64_t first;
    std::int64_t count;
};

/// W -= rate * d x^T by stochastic pulse trains. An ideal device takes it exactly, without pulses.
PulseActivity pulsed_update(DeviceArray& array, const UpdateParameters& update, LineValues x,
                            LineValues d, double rate, RandomKey key,
                            InstructionSet set = best_instruction_set());

/// Draws the same trains for devices with that step, and hands their crossings to `take`, 64 slots
/// at a time, with a key for the pulses' noise.
PulseActivity draw_trains(
    const UpdateParameters& update, LineValues x, LineValues d, double rate, double granularity,
    RandomKey key, const std::function<void(const std::vector<Crossings>&, RandomKey)>& take);

}  // namespace crosstile
