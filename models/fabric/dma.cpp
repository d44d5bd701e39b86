#include "models/fabric/dma.h"

namespace crosstile {

Dma::Dma(const sc_core::sc_module_name& name, const DmaSpec& spec, Unit& dram, Probe& probe)
    : Unit(name, probe),
      latency_(timebase().ticks(spec.latency)),
      resource_(probe.add_resource(ResourceKind::dma, this->name())),
      dram_("dram", dram) {}

std::optional<Ticks> Dma::serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                Ticks arrival) {
    const Ticks sent = later(arrival, latency_);
    static const Meters none;  // it charges nothing
    probe().book(
        {resource_, envelope.tag, {arrival, arrival, sent, 0}, {}, none, envelope.tag.phase});
    envelope.tail = later(envelope.tail, latency_);
    return dram_.carry(payload, envelope, sent);
}

}  // namespace crosstile
