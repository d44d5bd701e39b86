#include "models/transport/kernel_clock.h"

#include <cmath>

namespace crosstile {

Ticks KernelClock::scaled(Ticks value, Ticks factor) {
    if (value > last_tick / factor) {
        throw TimeOverflow();
    }
    return value * factor;
}

void KernelClock::ask_kernel() const {
    const double ticks = sc_core::sc_get_time_resolution().to_seconds() * ticks_per_second;
    ticks_per_step_ = static_cast<Ticks>(std::max(std::round(ticks), 1.0));
    steps_per_tick_ = static_cast<Ticks>(std::max(std::round(1 / ticks), 1.0));
}

Ticks kernel_now() { return KernelClock().ticks(sc_core::sc_time_stamp()); }

}  // namespace crosstile
