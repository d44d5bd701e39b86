#pragma once

#include <algorithm>
#include <stdexcept>

#include "models/base/probe.h"

namespace crosstile {

/// A run is longer than the kernel's clock can count.
class TimeOverflow : public std::runtime_error {
public:
    TimeOverflow();
};

/// Half of the clock's range, so that the sum of two checked times cannot wrap.
inline constexpr Ticks last_tick = (Ticks{1} << 63U) - 1;

inline Ticks later(Ticks time, Ticks duration) {
    const Ticks sum = time + duration;
    if (sum > last_tick) {
        throw TimeOverflow();
    }
    return sum;
}

/// The chip counts picoseconds at any resolution of the kernel, so no result depends on the host.
inline constexpr double ticks_per_second = 1e12;

/// The one place where seconds become ticks, because sc_time reports no overflow.
class Timebase {
public:
    [[nodiscard]] Ticks ticks(Seconds duration) const {
        const double rounded = duration.value() * ticks_per_second + 0.5;
        if (!(rounded >= 0.0 && rounded < static_cast<double>(last_tick))) {
            throw TimeOverflow();
        }
        return static_cast<Ticks>(static_cast<std::int64_t>(rounded));
    }
    [[nodiscard]] Seconds seconds(Ticks ticks) const {
        return Seconds(static_cast<double>(ticks) / ticks_per_second);
    }
};

/// Something that serves one request at a time, in order of arrival.
class Server {
public:
    Service serve(Ticks arrival, Ticks duration) {
        const Ticks start = std::max(arrival, free_at_);
        free_at_ = later(start, duration);
        return {arrival, start, free_at_, duration};
    }
    void hold_until(Ticks time) { free_at_ = std::max(free_at_, time); }
    [[nodiscard]] Ticks free_at() const { return free_at_; }

private:
    Ticks free_at_ = 0;
};

}  // namespace crosstile
