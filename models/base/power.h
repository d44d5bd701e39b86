#pragma once

#include <cstdint>

#include "models/base/units.h"

namespace crosstile {

/// What happens to a unit that no layer holds. `power` also stops its clock.
enum class Gating { none, clock, power };

enum class PowerState : std::uint8_t {
    on,      ///< A layer holds it.
    idle,    ///< Its clock is stopped.
    asleep,  ///< Its supply is cut, or lowered where it holds data.
    size
};

struct PowerSpec {
    Gating gating = Gating::none;
    Seconds idle_threshold;      ///< Idle for this long, a unit falls asleep.
    Seconds wake_time;           ///< From being held again to serving a request.
    Seconds break_even_time;     ///< Waking takes the energy that sleep saves in this time.
    double off_share = 0;        ///< Of its leakage, that a unit still draws with its supply cut.
    double retention_share = 1;  ///< The same for sleeping memory that holds data.
    double awake_bytes = 0;      ///< Of a buffer that is on; its other data is in retention.
    double clock_ratio = 0;      ///< What a running clock adds to a unit's leakage, as a multiple.

    /// The state of a unit that nobody has held for long.
    [[nodiscard]] PowerState at_rest() const {
        return gating == Gating::none    ? PowerState::on
               : gating == Gating::clock ? PowerState::idle
                                         : PowerState::asleep;
    }
};

}  // namespace crosstile
