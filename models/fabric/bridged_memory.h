#pragma once

#include "models/fabric/bridge.h"
#include "models/kinds/machine_design.h"

namespace crosstile {

/// The machine's side of a bridge. The outside target gives a move's time, and the memory's own
/// kind still gives its energy. For a DRAM, it also stands for the DMA in front.
class BridgedMemory : public Unit {
public:
    /// `design` and `bridge` must outlive it.
    BridgedMemory(const sc_core::sc_module_name& name, const MachineDesign& design,
                  BridgeBase& bridge, Probe& probe);

    /// Makes its resources known to the probe that hears of it from now on. `stem` is the name that
    /// the built-in unit would have.
    void enrol(Probe& probe, const std::string& stem);

private:
    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;

    const MachineDesign& design_;
    BridgeBase& bridge_;
    ResourceKind kind_;
    Carrier meter_;
    Probe* enrolled_with_ = nullptr;
    ResourceId resource_ = 0;
    ResourceId dma_ = 0;
    Ticks idle_at_ = 0;
};

ResourceKind resource_kind_of(const Place& memory);

}  // namespace crosstile
