#include "models/fabric/memory.h"

#include "models/kinds/machine_design.h"

namespace crosstile {

Memory::Memory(const sc_core::sc_module_name& name, ResourceKind kind, const MemorySpec& spec,
               Probe& probe)
    : Memory(name, kind,
             design_of({.local_buffer = spec,
                        .global_buffer = spec,
                        .optimizer_memory = spec,
                        .dram = spec}),
             probe) {}

Memory::Memory(const sc_core::sc_module_name& name, ResourceKind kind,
               std::shared_ptr<const MachineDesign> design, Probe& probe)
    : Unit(name, probe),
      design_(std::move(design)),
      count_(bytes_count_of(kind)),
      resource_(probe.add_resource(kind, this->name())),
      carry_(design_->memory(kind).carry) {}

std::optional<Ticks> Memory::serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                   Ticks arrival) {
    if (!payload.is_read() && !payload.is_write()) {
        return std::nullopt;
    }
    Usage& usage = fresh_usage();
    const Passage passage = carry_(transfer_of(payload, envelope, arrival), usage);
    usage.count(count_, envelope.bytes);
    probe().book({resource_, envelope.tag, passage.service, usage, design_->meters,
                  envelope.tag.phase, payload.is_read() ? envelope.bytes : 0,
                  payload.is_write() ? envelope.bytes : 0, envelope.is_weights});
    return envelope.pass(passage);
}

}  // namespace crosstile
