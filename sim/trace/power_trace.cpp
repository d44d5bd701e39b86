#include "sim/trace/power_trace.h"

namespace crosstile {

PowerTrace::Window& PowerTrace::window_at(Ticks time) {
    if (last_used_ == nullptr || time - last_used_start_ >= window_) {
        last_used_start_ = time - (time - begin_) % window_;
        last_used_ = &open_[last_used_start_];
    }
    return *last_used_;
}

void PowerTrace::raise(Ticks time, double level) {
    Window& window = window_at(time);
    window.energy += level * static_cast<double>(last_used_start_ + window_ - time);
    window.rise += level;
}

void PowerTrace::add(Ticks from, Ticks to, Joules energy) {
    Window& first = window_at(from);
    if (to - last_used_start_ <= window_) {
        first.energy += energy.value();
        return;
    }
    const double level = energy.value() / static_cast<double>(to - from);
    raise(from, level);
    raise(to, -level);
}

void PowerTrace::report(Ticks from, Ticks to, double energy) {
    if (to == from) {
        return;
    }
    const double watts = std::max(energy, 0.0) / static_cast<double>(to - from) * ticks_per_second;
    energy_ += energy;
    peak_ = to - from >= window_ ? std::max(peak_, watts) : peak_;
    closed_ = to;
    if (listener_) {
        listener_(from, to, Watts(watts));
    }
}

void PowerTrace::close_before(Ticks horizon) {
    const auto level_until = [this](Ticks time) {
        report(closed_, time, level_ * static_cast<double>(time - closed_));
    };
    const Ticks limit = horizon - (horizon - begin_) % window_;
    for (; !open_.empty() && open_.begin()->first < limit; open_.erase(open_.begin())) {
        const auto& [start, window] = *open_.begin();
        level_until(start);
        report(start, start + window_, level_ * static_cast<double>(window_) + window.energy);
        level_ += window.rise;
    }
    level_until(limit);
    last_used_ = nullptr;
    crowd_ = open_.size() + 32;
}

Watts PowerTrace::finish(Ticks end) {
    close_before(end);
    const Window last = open_[closed_];
    report(closed_, end,
           level_ * static_cast<double>(end - closed_) + last.energy -
               last.rise * static_cast<double>(closed_ + window_ - end));
    return Watts(end == begin_ ? 0.0
                               : std::max(peak_, energy_ / static_cast<double>(end - begin_) *
                                                     ticks_per_second));
}

}  // namespace crosstile
