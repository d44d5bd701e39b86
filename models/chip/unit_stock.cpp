#include "models/chip/unit_stock.h"

namespace crosstile {

void UnitStock::add(ResourceKind kind, std::int64_t count, const Maker& make) {
    for (std::int64_t index = 0; index < count; ++index) {
        stem_ = std::string(name_of(kind)) + std::to_string(index);
        const std::size_t first = aliases_.size();
        UnitPort* port = make(stem_);
        spares_[kind].push_back({port, first, aliases_.size()});
    }
}

void UnitStock::recall(Probe& probe) {
    taken_ = {};
    probe_ = &probe;
}

UnitPort* UnitStock::take(ResourceKind kind, const std::string& place) {
    if (taken_[kind] == spares_[kind].size()) {
        throw OutOfUnits("the network needs more than the " + std::to_string(taken_[kind]) +
                         " units of the kind " + std::string(name_of(kind)) + " that were built");
    }
    const Spare& spare = spares_[kind][taken_[kind]++];
    for (std::size_t index = spare.first_resource; index < spare.end_resource; ++index) {
        Alias& alias = aliases_[index];
        alias.id = probe_->add_resource(alias.kind, "machine." + place + alias.suffix);
    }
    return spare.port;
}

ResourceId UnitStock::add_resource(ResourceKind kind, const std::string& name) {
    aliases_.push_back({kind, name.substr(name.rfind(stem_) + stem_.size())});
    return static_cast<ResourceId>(aliases_.size() - 1);
}

void UnitStock::book(const Booking& booking) {
    Booking renamed = booking;
    renamed.resource = aliases_[booking.resource].id;
    probe_->book(renamed);
}

void UnitStock::emit(const Event& event) {
    Event renamed = event;
    renamed.resource = aliases_[event.resource].id;
    probe_->emit(renamed);
}

}  // namespace crosstile
