#include "models/fabric/router.h"

namespace crosstile {

Router::Router(const sc_core::sc_module_name& name, ResourceKind kind, const LinkSpec& spec,
               Probe& probe)
    : Unit(name, probe),
      byte_energy_(spec.byte_energy),
      between_chips_(kind == ResourceKind::chip_link) {
    for (const char* direction : {".east", ".west", ".south", ".north"}) {
        links_.push_back({probe.add_resource(kind, std::string(this->name()) + direction),
                          Channel(spec.bandwidth, spec.latency, timebase())});
    }
}

std::optional<Ticks> Router::serve(tlm::tlm_generic_payload& /*payload*/, Envelope& envelope,
                                   Ticks arrival) {
    if (envelope.exit >= links_.size()) {
        return std::nullopt;
    }
    Link& link = links_[envelope.exit];
    const auto passage = link.channel.carry(envelope, arrival);
    probe().emit(
        {link.resource,
         envelope.tag,
         passage.service,
         {{between_chips_ ? Count::link_byte_hops : Count::noc_byte_hops, envelope.bytes}},
         {{between_chips_ ? Component::link : Component::noc, envelope.bytes * byte_energy_}}});
    return passage.head;
}

}  // namespace crosstile
