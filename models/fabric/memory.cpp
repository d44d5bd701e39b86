#include "models/fabric/memory.h"

namespace crosstile {
namespace {

Component component_of_memory(ResourceKind kind) {
    switch (kind) {
        case ResourceKind::dram:
            return Component::dram;
        case ResourceKind::optimizer_memory:
            return Component::optimizer_memory;
        default:
            return Component::buffer;
    }
}

}  // namespace

Memory::Memory(const sc_core::sc_module_name& name, ResourceKind kind, const MemorySpec& spec,
               Probe& probe)
    : Unit(name, probe),
      byte_energy_(spec.byte_energy),
      count_(kind == ResourceKind::dram ? Count::dram_bytes : Count::buffer_bytes),
      component_(component_of_memory(kind)),
      resource_(probe.add_resource(kind, this->name())),
      port_(spec.bandwidth, spec.latency, timebase()) {}

std::optional<Ticks> Memory::serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                   Ticks arrival) {
    if (!payload.is_read() && !payload.is_write()) {
        return std::nullopt;
    }
    const auto passage = port_.carry(envelope, arrival);
    probe().emit({resource_,
                  envelope.tag,
                  passage.service,
                  {{count_, envelope.bytes}},
                  {{component_, envelope.bytes * byte_energy_}},
                  payload.is_read() ? envelope.bytes : 0,
                  payload.is_write() ? envelope.bytes : 0,
                  envelope.is_weights});
    return passage.head;
}

}  // namespace crosstile
