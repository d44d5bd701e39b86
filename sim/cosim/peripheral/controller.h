#pragma once

#include <memory>
#include <optional>

#include "models/host/register_port.h"
#include "sim/cosim/peripheral/engine.h"

namespace crosstile {

/// A peripheral's registers, interrupt and reset, and the thread in which its jobs run.
class Controller : public sc_core::sc_module, private RegisterFile {
public:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates the macro
    SC_HAS_PROCESS(Controller);
#endif
    Controller(const sc_core::sc_module_name& name, Peripheral& owner,
               std::unique_ptr<Engine> engine, const HostDmaSpec& dma);

    [[nodiscard]] const Engine& engine() const { return *engine_; }
    [[nodiscard]] const std::string& error_message() const { return error_message_; }

private:
    struct Failure {
        std::uint32_t code;
        std::string message;
        std::uint64_t address = 0;
    };
    struct Pending {
        RegisterValues registers;
        sc_core::sc_time start;
    };

    [[nodiscard]] Access access(std::uint64_t offset) const override;
    [[nodiscard]] std::uint32_t read(std::uint64_t offset) const override;
    void write(std::uint64_t offset, std::uint32_t value, const sc_core::sc_time& delay) override;

    void accept(std::uint32_t command, const sc_core::sc_time& delay);
    void clear_registers();
    void reset_device();
    void show_failure(const Failure& failure);
    void show_state();

    void work();
    std::optional<Failure> try_job(const RegisterValues& registers);
    void drive_irq();
    void watch_reset();

    Peripheral& owner_;
    std::unique_ptr<Engine> engine_;
    HostDma dma_;
    RegisterPort port_;
    RegisterValues registers_;
    std::string error_message_;
    std::optional<Pending> pending_;
    bool is_held_in_reset_ = false;
    sc_core::sc_event wake_;
    sc_core::sc_event irq_changed_;
};

}  // namespace crosstile
