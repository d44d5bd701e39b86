#pragma once

#include "models/base/machine_spec.h"
#include "models/fabric/channel.h"
#include "models/transport/unit.h"

namespace crosstile {

/// A buffer, an optimizer's memory or a DRAM, behind one port.
class Memory : public Unit {
public:
    Memory(const sc_core::sc_module_name& name, ResourceKind kind, const MemorySpec& spec,
           Probe& probe);

private:
    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;

    Joules byte_energy_;
    Count count_;
    Component component_;
    ResourceId resource_;
    Channel port_;
};

}  // namespace crosstile
