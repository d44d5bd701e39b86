#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "crosstile/registers.h"

namespace crosstile {

class BoundChecker;
class BridgeBase;
class Controller;
class Engine;
struct Registry;

struct PeripheralOptions {
    /// Config keys to change, each as `simulate --set` takes it: "adc.bits=6".
    std::vector<std::string> overrides;
    /// No DMA transaction is longer than this, or crosses a multiple of it.
    unsigned dma_burst_bytes = 256;
    /// Whether the DMA calls b_transport, or else nb_transport_fw.
    bool dma_is_blocking = true;
    /// Whether the DMA takes the direct memory pointers that a target offers.
    bool dma_uses_dmi = true;
    /// Replaces the bound managers' check, as models/analog/bound_checker.h describes. Not owned.
    BoundChecker* bound_checker = nullptr;
};

/// What the accelerator and the single tile share: the registers of <crosstile/registers.h>
/// behind a target socket, a DMA and an interrupt. Bind both sockets; the two lines may stay open.
class Peripheral : public sc_core::sc_module {
public:
    /// Addresses are offsets, from 0 to CROSSTILE_MAP_BYTES.
    tlm::tlm_target_socket<> target{"target"};
    tlm::tlm_initiator_socket<> dma{"dma"};
    /// High while IRQ_STATUS and IRQ_ENABLE share a bit.
    sc_core::sc_out<bool> irq{"irq"};
    /// Its rising edge acts as the RESET register does. While it is high, writes have no effect.
    sc_core::sc_in<bool> reset{"reset"};

    ~Peripheral() override;

    /// The whole of what ERROR_TEXT may have cut short.
    [[nodiscard]] const std::string& error_message() const;

protected:
    explicit Peripheral(const sc_core::sc_module_name& name);

    void install(std::unique_ptr<Engine> engine, const PeripheralOptions& options);
    [[nodiscard]] const Engine& engine() const;

private:
    void before_end_of_elaboration() override;

    sc_core::sc_signal<bool> open_irq_{"open_irq"};
    sc_core::sc_signal<bool> open_reset_{"open_reset"};
    std::unique_ptr<Controller> controller_;
};

}  // namespace crosstile
