#include "sim/trace/ledger.h"

#include <algorithm>

namespace crosstile {

ResourceId Ledger::add_resource(ResourceKind kind, const std::string& name) {
    // The first part of a module's name is the machine's own.
    resources_.push_back({kind, name.substr(name.find('.') + 1)});
    kinds_.push_back(kind);
    return static_cast<ResourceId>(resources_.size() - 1);
}

void Ledger::open(Account& account) {
    account.layers.resize(layers_);
    account.resources.resize(resources_.size());
    account_ = &account;
    const Ticks now = clock_.now();
    time_aside_ += now - aside_since_.value_or(now);
    aside_since_ = account.is_aside ? std::optional(now) : std::nullopt;
    account.domains.resize(domains_.size());
    power_.reset();
    if (!account.is_aside) {
        power_.emplace(window_, now, levels_.at_rest, [this](Ticks from, Ticks to, Watts power) {
            for (Collector* collector : collectors_) {
                collector->collect_power(from - time_aside_, to - time_aside_, power);
            }
        });
    }
}

void Ledger::set_power(PowerLevels levels, PowerState at_rest, Ticks window) {
    domains_.assign(levels.domains.size(), {at_rest});
    levels_ = std::move(levels);
    at_rest_ = at_rest;
    window_ = window;
}

void Ledger::spend(std::uint32_t domain, Ticks until) {
    auto& [state, since] = domains_[domain];
    Account::Domain& spent = account_->domains[domain];
    if (state != at_rest_) {
        (state == PowerState::on ? spent.on : spent.idle) += timebase_.seconds(until - since);
    }
    since = until;
}

void Ledger::change_power(const PowerChange& change) {
    spend(change.domain, change.time);
    domains_[change.domain].state = change.to;
    const bool wakes = change.from == PowerState::asleep;
    account_->domains[change.domain].wakes += wakes ? 1 : 0;
    if (power_) {
        const PowerLevels::Domain& levels = levels_.domains[change.domain];
        power_->step(change.time, levels.power[change.to] - levels.power[change.from]);
        power_->add(change.time, change.time, wakes ? levels.wake_energy : Joules());
    }
}

void Ledger::settle_power() {
    const Ticks now = clock_.now();
    for (std::uint32_t domain = 0; at_rest_ != PowerState::on && domain < domains_.size();
         ++domain) {
        spend(domain, now);
    }
}

void Ledger::close(Ticks end) {
    if (power_) {
        account_->peak_power = std::max(account_->peak_power, power_->finish(end));
    }
    power_.reset();
}

inline void Ledger::extend(std::size_t layer, const Booking& event) {
    Track& track =
        tracks_[layer * PerEnum<Phase, int>::size + static_cast<std::size_t>(event.tag.phase)];
    StepSpan& span = track.latest != nullptr && track.latest->step == event.tag.step
                         ? *track.latest
                         : span_of(track, event.tag.step);
    span.begin = std::min(span.begin, event.service.arrival);
    span.end = std::max(span.end, event.service.end);
    span.busy.add(event.service.start, event.service.end);
    if (span.busy.is_crowded()) {
        span.busy.settle(clock_.horizon());
    }
}

void Ledger::book(const Booking& event) {
    ++account_->transactions;
    PhaseSums& record = account_->layers[event.tag.layer][event.tag.phase];
    for (const Tally& tally : event.usage.tallies()) {
        record.counts[tally.what] += tally.amount;
    }
    for (const Usage::Reading& reading : event.usage.readings()) {
        const auto row = static_cast<std::size_t>(reading.meter);
        if (row >= record.meters.size()) {
            record.meters.resize(std::max(row + 1, ItemUses::size));
        }
        record.meters[row] += reading.use;
    }
    const ResourceKind kind = kinds_[event.resource];
    record.queued[kind] += timebase_.seconds(std::max(event.service.start, event.service.arrival) -
                                             event.service.arrival);
    Account::Use& use = account_->resources[event.resource];
    use.occupied += event.service.occupied;
    use.bytes_read += event.bytes_read;
    use.bytes_written += event.bytes_written;
    use.weight_bytes_read += event.is_weights ? event.bytes_read : 0;
    use.weight_bytes_written += event.is_weights ? event.bytes_written : 0;
    use.is_shared = use.is_shared || use.layer.value_or(event.tag.layer) != event.tag.layer;
    use.layer = use.layer.value_or(event.tag.layer);
    if (power_) {
        power_->add(event.service.start, event.service.end, event.energy());
        if (power_->is_crowded()) {
            power_->close_before(clock_.horizon());
        }
        if (on_booking) {
            on_booking(event, kind);
        }
    }
    extend(event.tag.layer, event);
    extend(layers_, event);
    if (!collectors_.empty() && !account_->is_aside) {
        pass_on(event, resources_[event.resource]);
    }
}

void Ledger::pass_on(Booking event, const Resource& resource) {
    for (Ticks* time : {&event.service.arrival, &event.service.start, &event.service.end}) {
        *time -= time_aside_;
    }
    for (Collector* collector : collectors_) {
        collector->now = clock_.horizon() - time_aside_;
        collector->collect(event, resource);
    }
}

bool Ledger::wants_waits() const {
    return !account_->is_aside &&
           std::any_of(collectors_.begin(), collectors_.end(),
                       [](const Collector* collector) { return collector->wants_waits(); });
}

void Ledger::end_wait(const Wait& wait) {
    for (Collector* collector : collectors_) {
        collector->collect_wait(wait, clock_.now());
    }
}

Ledger::StepSpan& Ledger::span_of(Track& track, std::int64_t step) {
    std::deque<StepSpan>& steps = track.steps;
    const auto at = std::partition_point(steps.begin(), steps.end(),
                                         [&](const StepSpan& each) { return each.step < step; });
    track.latest = at != steps.end() && at->step == step ? &*at : &*steps.insert(at, {step});
    return *track.latest;
}

void Ledger::close_step(std::int64_t step) {
    auto track = tracks_.begin();
    for (std::size_t layer = 0; layer <= layers_; ++layer) {
        for (PhaseSums& record :
             (layer == layers_ ? account_->whole : account_->layers[layer]).values) {
            for (auto& steps = track->steps; !steps.empty() && steps.front().step <= step;
                 steps.pop_front()) {
                record.latency += timebase_.seconds(steps.front().end - steps.front().begin);
                record.busy += timebase_.seconds(steps.front().busy.length());
                track->latest = nullptr;
            }
            ++track;
        }
    }
}

}  // namespace crosstile
