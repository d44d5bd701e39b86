#pragma once

#include <systemc>

#include "models/base/timebase.h"

namespace crosstile {

/// Converts between the chip's picoseconds and the kernel's time, whose resolution is the host's
/// choice. It asks for that resolution on first use, since asking fixes it.
class KernelClock {
public:
    /// The first tick that is not before `time`.
    [[nodiscard]] Ticks ticks(const sc_core::sc_time& time) const {
        const Ticks steps = time.value();
        return is_exact() ? steps : scaled(divided_up(steps, steps_per_tick_), ticks_per_step_);
    }
    /// The last tick that belongs to the kernel's instant `time`.
    [[nodiscard]] Ticks last_tick_of(const sc_core::sc_time& time) const {
        const Ticks steps = time.value();
        return is_exact() ? steps : scaled(steps / steps_per_tick_ + 1, ticks_per_step_) - 1;
    }
    /// The kernel's instant that `time` belongs to.
    [[nodiscard]] sc_core::sc_time floor(Ticks time) const {
        return sc_core::sc_time::from_value(
            is_exact() ? time : scaled(time / ticks_per_step_, steps_per_tick_));
    }
    /// The kernel's first instant that is not before `time`.
    [[nodiscard]] sc_core::sc_time ceiling(Ticks time) const {
        return sc_core::sc_time::from_value(
            is_exact() ? time : scaled(divided_up(time, ticks_per_step_), steps_per_tick_));
    }

private:
    [[nodiscard]] bool is_exact() const {
        if (ticks_per_step_ == 0) {
            ask_kernel();
        }
        return ticks_per_step_ == steps_per_tick_;
    }
    static Ticks divided_up(Ticks value, Ticks divisor) {
        return value / divisor + (value % divisor > 0 ? 1 : 0);
    }
    static Ticks scaled(Ticks value, Ticks factor);
    void ask_kernel() const;

    // One of the two is 1.
    mutable Ticks ticks_per_step_ = 0;
    mutable Ticks steps_per_tick_ = 0;
};

/// The kernel's time. No event that is still to come arrives before it.
Ticks kernel_now();

}  // namespace crosstile
