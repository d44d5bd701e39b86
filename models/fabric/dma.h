#pragma once

#include "models/base/machine_spec.h"
#include "models/transport/unit.h"

namespace crosstile {

/// A chip's way out to its DRAM, through an initiator socket of its own.
class Dma : public Unit {
public:
    Dma(const sc_core::sc_module_name& name, const DmaSpec& spec, Unit& dram, Probe& probe);

private:
    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;

    Ticks latency_;
    ResourceId resource_;
    UnitPort dram_;
};

}  // namespace crosstile
