#pragma once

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

}  // namespace crosstile
