#include "models/base/probe.h"

#include <stdexcept>
#include <utility>

// Bookings as the released events, for probes that override only emit().

namespace crosstile {
namespace {

template <std::size_t... Tallies, std::size_t... Charges>
void emit_lists(Probe& probe, const Booking& booking, const std::vector<Tally>& counts,
                const std::vector<Charge>& energy, const ItemUses* items,
                std::index_sequence<Tallies...> /*tallies*/,
                std::index_sequence<Charges...> /*charges*/) {
    probe.emit({booking.resource,
                booking.tag,
                booking.service,
                {counts[Tallies]...},
                {energy[Charges]...},
                booking.bytes_read,
                booking.bytes_written,
                booking.is_weights,
                items});
}

Component built_in_component(const std::string& name) {
    for (const Component component : every<Component>()) {
        if (name_of(component) == name) {
            return component;
        }
    }
    return Component::digital;
}

bool is_of_bytes(const Usage& usage) {
    return usage.readings().size() == 1 && usage.tallies().size() == 1 &&
           usage.tallies()[0].what >= Count::buffer_bytes;
}

}  // namespace

void Probe::book(const Booking& booking) {
    const Usage& usage = booking.usage;
    std::vector<Charge> energy;
    ItemUses items;
    for (const Component component : every<Component>()) {
        energy.push_back({component, Joules()});
    }
    std::size_t last_charged = 0;
    for (const Usage::Reading& reading : usage.readings()) {
        const auto row = static_cast<std::size_t>(reading.meter);
        last_charged =
            static_cast<std::size_t>(built_in_component(booking.meters.rows()[row].spec.component));
        energy[last_charged].energy += booking.meters.energy_of(reading, booking.priced_as);
        if (row < ItemUses::size) {
            items.values[row] += reading.use;
        }
    }
    if (usage.readings().empty() && usage.tallies().empty()) {
        emit_lists(*this, booking, {}, {}, nullptr, std::index_sequence<>(),
                   std::index_sequence<>());
    } else if (is_of_bytes(usage)) {
        emit_lists(*this, booking, usage.tallies(), {energy[last_charged]}, nullptr,
                   std::index_sequence<0>(), std::index_sequence<0>());
    } else {
        const Counts sums = usage.counts();
        std::vector<Tally> counts;
        for (const Count count : every<Count>()) {
            counts.push_back({count, sums[count]});
        }
        emit_lists(*this, booking, counts, energy, &items, std::make_index_sequence<Counts::size>(),
                   std::make_index_sequence<PerEnum<Component, int>::size>());
    }
}

void MeterProbe::emit(const Event& /*event*/) {
    throw std::logic_error("this probe counts by meters; call book() in place of emit()");
}

}  // namespace crosstile
