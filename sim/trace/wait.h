#pragma once

#include <optional>

#include "models/base/probe.h"

namespace crosstile {

/// Why an actor with work left has nothing under way.
struct Wait {
    enum class Cause : std::uint8_t { input, room, barrier };

    std::uint32_t layer = 0;
    Phase phase = Phase::forward;
    Cause cause = Cause::input;
    std::uint32_t other_layer = 0;  ///< The writer, the slowest reader, or what must finish first.
    Phase other_phase = Phase::forward;
    Ticks since = 0;
};

}  // namespace crosstile
