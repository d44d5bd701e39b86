#pragma once

#include <functional>
#include <map>

#include "models/base/timebase.h"

namespace crosstile {

/// What a machine's power domains draw when they do no work.
struct PowerLevels {
    struct Domain {
        PerEnum<PowerState, Watts> power;
        Joules wake_energy;
    };

    std::vector<Domain> domains;
    Watts at_rest;  ///< The whole machine, with its unused units.
};

/// A job's mean power in each window of time. An event's energy is spread evenly over its service.
/// It keeps only the windows that an event can still reach.
class PowerTrace {
public:
    using Listener = std::function<void(Ticks from, Ticks to, Watts power)>;

    PowerTrace(Ticks window, Ticks begin, Watts at_rest, Listener listener)
        : window_(window),
          begin_(begin),
          level_(at_rest.value() / ticks_per_second),
          listener_(std::move(listener)) {}

    void add(Ticks from, Ticks to, Joules energy);
    /// From `time` on, the power is higher by so much.
    void step(Ticks time, Watts more) { raise(time, more.value() / ticks_per_second); }

    [[nodiscard]] bool is_crowded() const { return open_.size() > crowd_; }
    /// Nothing that is still to come lies before `horizon`.
    void close_before(Ticks horizon);
    /// Returns the highest mean of a whole window, or the job's own mean if that is higher.
    Watts finish(Ticks end);

private:
    /// In joules, and in joules for each tick.
    struct Window {
        double energy = 0;  ///< Beyond what the level at its start gives.
        double rise = 0;    ///< Of the level, for the windows after it.
    };

    Window& window_at(Ticks time);
    void raise(Ticks time, double level);
    void report(Ticks from, Ticks to, double energy);

    Ticks window_;
    Ticks begin_;
    double level_;
    Listener listener_;
    std::map<Ticks, Window> open_;  ///< By their starts.
    Window* last_used_ = nullptr;
    Ticks last_used_start_ = 0;
    std::size_t crowd_ = 32;
    Ticks closed_ = begin_;
    double energy_ = 0;
    double peak_ = 0;
};

}  // namespace crosstile
