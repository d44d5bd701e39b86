#include "models/fabric/bridged_memory.h"

#include "models/fabric/memory.h"

namespace crosstile {

ResourceKind resource_kind_of(const Place& memory) {
    switch (memory.kind) {
        case Place::Kind::optimizer_memory:
            return ResourceKind::optimizer_memory;
        case Place::Kind::global_buffer:
            return ResourceKind::global_buffer;
        case Place::Kind::dram:
            return ResourceKind::dram;
        default:
            return ResourceKind::local_buffer;
    }
}

BridgedMemory::BridgedMemory(const sc_core::sc_module_name& name, const MachineDesign& design,
                             BridgeBase& bridge, Probe& probe)
    : Unit(name, probe),
      design_(design),
      bridge_(bridge),
      kind_(resource_kind_of(bridge.place())),
      meter_(design.memory(kind_).carry) {}

void BridgedMemory::enrol(Probe& probe, const std::string& stem) {
    enrolled_with_ = &probe;
    const bool is_dram = kind_ == ResourceKind::dram;
    resource_ = probe.add_resource(kind_, is_dram ? stem + "_dram" : stem);
    dma_ = is_dram ? probe.add_resource(ResourceKind::dma, stem + "_dma") : 0;
}

std::optional<Ticks> BridgedMemory::serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                          Ticks arrival) {
    if ((!payload.is_read() && !payload.is_write()) || envelope.awaiter == nullptr) {
        return std::nullopt;
    }
    if (envelope.bytes == 0) {
        return arrival;
    }
    if (kind_ == ResourceKind::dram) {
        const Ticks latency = timebase().ticks(design_.spec.dma.latency);
        const Service passed{arrival, arrival, later(arrival, latency), 0};
        enrolled_with_->book({dma_, envelope.tag, passed, {}, design_.meters, envelope.tag.phase});
        envelope.tail = later(envelope.tail, latency);
        arrival = passed.end;
    }
    const Transfer transfer = transfer_of(payload, envelope, arrival);
    const auto book = [this, transfer, &envelope](Ticks start, Ticks end) {
        Usage usage;
        meter_(transfer, usage);
        const Ticks occupied = std::max(end, idle_at_) - std::max(start, idle_at_);
        idle_at_ = std::max(idle_at_, end);
        usage.count(bytes_count_of(kind_), transfer.bytes);
        enrolled_with_->book({resource_,
                              envelope.tag,
                              {transfer.arrival, start, end, occupied},
                              usage,
                              design_.meters,
                              envelope.tag.phase,
                              transfer.is_write ? 0 : transfer.bytes,
                              transfer.is_write ? transfer.bytes : 0,
                              envelope.is_weights});
    };
    bridge_.carry({transfer, envelope.awaiter->defer(), book});
    return arrival;
}

}  // namespace crosstile
