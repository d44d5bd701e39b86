#pragma once

#include "models/compat/channel.h"
#include "models/kinds/memory_model.h"
#include "models/transport/unit.h"

namespace crosstile {

struct MachineDesign;

/// A buffer, an optimizer's memory or a DRAM. Its kind decides how long an access takes.
class Memory : public Unit {
public:
    Memory(const sc_core::sc_module_name& name, ResourceKind kind, const MemorySpec& spec,
           Probe& probe);
    /// As one of a machine's units, which share its design.
    Memory(const sc_core::sc_module_name& name, ResourceKind kind,
           std::shared_ptr<const MachineDesign> design, Probe& probe);

private:
    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;

    std::shared_ptr<const MachineDesign> design_;
    Count count_;
    ResourceId resource_;
    Carrier carry_;
};

inline Transfer transfer_of(const tlm::tlm_generic_payload& payload, const Envelope& envelope,
                            Ticks arrival) {
    return {arrival, envelope.bytes, payload.is_write(),
            payload.is_write() ? envelope.target : envelope.source};
}

inline Count bytes_count_of(ResourceKind memory) {
    return memory == ResourceKind::dram ? Count::dram_bytes : Count::buffer_bytes;
}

}  // namespace crosstile
