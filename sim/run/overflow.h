#pragma once

#include "models/base/timebase.h"
#include "sim/config/config.h"

namespace crosstile {

/// Calls `work`. A run that is too long for the clock is refused as a fault of its config.
template <typename Work>
void refusing_overflow(const Config& config, Work work) {
    try {
        work();
    } catch (const TimeOverflow& error) {
        throw InputError({config.file}, error.what());
    }
}

}  // namespace crosstile
