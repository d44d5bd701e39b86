#include "sim/run/critical_path.h"

#include <numeric>

namespace crosstile {
namespace {

/// The one of its latency is the next.
Delay bandwidth_of(ResourceKind kind) {
    using enum Delay;
    static constexpr PerEnum<ResourceKind, Delay> delays{
        {size, size, local_bandwidth, global_bandwidth, optimizer_bandwidth, noc_bandwidth,
         link_bandwidth, dram_latency, dram_bandwidth}};
    return delays[kind];
}

Delay delay_of(Meter meter) {
    switch (static_cast<CostItem>(std::min(static_cast<std::size_t>(meter), ItemUses::size))) {
        case CostItem::adc:
            return Delay::adc_conversion;
        case CostItem::cell_read:
            return Delay::pass;
        case CostItem::noise_manager:
        case CostItem::bound_manager:
            return Delay::managers;
        case CostItem::pulse_line:
            return Delay::pulses;
        case CostItem::programming:
            return Delay::programming;
        default:
            return Delay::other_meters;
    }
}

}  // namespace

void CriticalPath::restart(Ticks now) {
    start_ = {.time = now};
    moving_ = &start_;
    by_resource_.clear();
}

void CriticalPath::on_issue(const Command& command) {
    if (command.number >= by_command_.size()) {
        const std::ptrdiff_t moving = moving_ == &start_ ? -1 : moving_ - by_command_.data();
        by_command_.resize(command.number + 1);
        moving_ = moving < 0 ? &start_ : by_command_.data() + moving;
    }
    Chain& chain = by_command_[command.number];
    chain.delays = moving_->delays;
    chain.time = moving_->time;
    chain.longest_transfer = 0;
    chain.slowest_port = Delay::waking;
}

void CriticalPath::expect(const Command& command) const {
    prefetch<sizeof(Chain)>(&by_command_[command.number]);
}

void CriticalPath::on_move(const Command& command, Ticks now) {
    command_ = &command;
    moving_ = &by_command_[command.number];
    if (now > moving_->time) {
        const Delay cause = command.next == command.end ? moving_->slowest_port : Delay::waking;
        moving_->delays[cause] += static_cast<double>(now - moving_->time);
    }
    moving_->time = now;
}

// The circuits overlap, so the busiest one gets its whole time first, and the others share the
// rest. A job may also overlap the one ahead of it. It has queued only if it took longer than it
// would have alone, and then it continues that one's chain from that one's end.
void CriticalPath::add_tile_time(const Booking& booking, const Chain& unit, Delays& delays) {
    constexpr auto circuits = static_cast<std::size_t>(Delay::other_meters) + 1;
    std::array<double, circuits> times{};
    std::array<double, circuits> rounds{};
    for (const Usage::Reading& reading : booking.usage.readings()) {
        if (reading.use.rounds > 0) {
            const auto circuit = static_cast<std::size_t>(delay_of(reading.meter));
            rounds[circuit] += reading.use.rounds;
            times[circuit] += reading.use.rounds *
                              booking.meters.price(reading.meter, booking.priced_as).time.value() *
                              ticks_per_second;
        }
    }
    const auto at = [](auto& values, Delay delay) -> double& {
        return values[static_cast<std::size_t>(delay)];
    };
    if (at(rounds, Delay::adc_conversion) > at(rounds, Delay::pass)) {
        std::swap(at(times, Delay::adc_conversion), at(times, Delay::adc_rounds));
    }
    const auto busiest =
        static_cast<std::size_t>(std::max_element(times.begin(), times.end()) - times.begin());
    const double longest = std::exchange(times[busiest], 0.0);
    const double others = std::accumulate(times.begin(), times.end(), 0.0);
    const Service& service = booking.service;
    const double passes = std::max(at(rounds, Delay::pass), 1.0);
    const double rounding = std::accumulate(rounds.begin(), rounds.end(), 0.0);  // a tick for each
    auto occupied = static_cast<double>(service.end - service.arrival);
    if (occupied > longest + others / passes + rounding &&
        service.end - service.occupied > service.arrival && unit.time > 0) {
        delays = unit.delays;
        occupied = static_cast<double>(service.occupied);
    }
    const double own = std::min(longest, occupied);
    const double shared = std::min(occupied - own, others);
    for (std::size_t circuit = 0; shared > 0 && circuit < circuits; ++circuit) {
        delays.values[circuit] += shared * times[circuit] / others;
    }
    delays.values[own > 0 ? busiest : circuits - 1] += occupied - shared;
}

void CriticalPath::book(const Booking& booking, ResourceKind kind) {
    if (booking.resource >= by_resource_.size()) {
        by_resource_.resize(booking.resource + 1);
    }
    Chain& chain = *moving_;
    Chain& unit = by_resource_[booking.resource];
    const Service& service = booking.service;
    const bool is_tile = kind == ResourceKind::tile;
    if (!is_tile && service.start > service.arrival && unit.time > 0) {
        chain.delays = unit.delays;
    }
    const auto occupied = static_cast<double>(service.occupied);
    if (is_tile || kind == ResourceKind::core) {
        if (is_tile) {
            add_tile_time(booking, unit, chain.delays);
        } else {
            const auto& ops = command_->core_job.ops.values;
            chain.delays[*std::max_element(ops.begin(), ops.end()) > core_lanes_
                             ? Delay::core_rounds
                             : Delay::core_cycles] += occupied;
        }
        unit.delays = chain.delays;
        unit.time = chain.time = service.end;
        return;
    }
    const Delay bandwidth = bandwidth_of(kind);
    const Ticks latency =
        service.end - service.start - std::min(service.occupied, service.end - service.start);
    unit.delays = chain.delays;
    unit.delays[bandwidth] += occupied;
    unit.time = service.start + service.occupied;
    chain.delays.values[static_cast<std::size_t>(bandwidth) + 1] += static_cast<double>(latency);
    chain.time = service.start + latency;
    if (service.occupied > chain.longest_transfer) {
        chain.longest_transfer = service.occupied;
        chain.slowest_port = bandwidth;
    }
}

}  // namespace crosstile
