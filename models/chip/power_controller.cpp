#include "models/chip/power_controller.h"

#include <utility>

namespace crosstile {

void PowerController::reset(const PowerSpec& spec, Probe& probe) {
    *this = {};
    spec_ = spec;
    probe_ = &probe;
    threshold_ = Timebase().ticks(spec.idle_threshold);
    wake_time_ = Timebase().ticks(spec.wake_time);
}

PowerDomain& PowerController::domain(ResourceKind kind, std::int64_t index) {
    PowerDomain*& known = by_unit_[{kind, index}];
    if (known == nullptr) {
        known = &domains_.emplace_back(
            PowerDomain{.number = static_cast<std::uint32_t>(domains_.size()),
                        .kind = kind,
                        .index = index,
                        .state = spec_.at_rest()});
    }
    return *known;
}

void PowerController::change(PowerDomain& domain, PowerState state, Ticks time) {
    probe_->change_power({domain.number, time, std::exchange(domain.state, state), state});
}

void PowerController::hold(PowerDomain& domain, Ticks now) {
    if (domain.holders++ > 0 || !gates()) {
        return;
    }
    advance(now);
    if (domain.state == PowerState::asleep) {
        domain.awake_at = later(now, wake_time_);
    }
    change(domain, PowerState::on, now);
}

void PowerController::release(PowerDomain& domain, Ticks now) {
    if (--domain.holders > 0 || !gates()) {
        return;
    }
    change(domain, PowerState::idle, now);
    domain.idle_since = now;
    if (spec_.gating == Gating::power) {
        sleepers_.push_back({&domain, later(now, threshold_)});
    }
}

void PowerController::put_to_sleep(Ticks now) {
    // One that is held again at the very moment of its threshold has not slept.
    for (; !sleepers_.empty() && sleepers_.front().due < now; sleepers_.pop_front()) {
        const auto [domain, due] = sleepers_.front();
        if (domain->state == PowerState::idle && domain->idle_since + threshold_ == due) {
            change(*domain, PowerState::asleep, due);
        }
    }
}

void PowerController::rest(Ticks now) {
    advance(now);
    sleepers_.clear();
    for (auto each = domains_.begin(); gates() && each != domains_.end(); ++each) {
        each->holders = 0;
        each->awake_at = 0;
        if (each->state != spec_.at_rest()) {
            change(*each, spec_.at_rest(), now);
        }
    }
}

}  // namespace crosstile
