#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <unicorn/unicorn.h>

#include <memory>

#include "firmware/memory_map.h"

/// An RV32 core at 100 MHz and an instruction a cycle. Unicorn executes; this module gives it a
/// bus, time, and the external interrupt that Unicorn lacks. It runs a quantum ahead of the kernel.
class Processor : public sc_core::sc_module {
public:
    tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
    sc_core::sc_in<bool> irq{"irq"};

#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates the macro
    SC_HAS_PROCESS(Processor);
#endif
    explicit Processor(const sc_core::sc_module_name& name) : sc_module(name) {
        SC_THREAD(run);
        set_stack_size(std::size_t{8} << 20U);
    }

private:
    static constexpr std::uint32_t wfi = 0x10500073;
    static constexpr std::uint32_t status_enabled = 1U << 3U;
    static constexpr std::uint32_t status_was_enabled = 1U << 7U;
    static constexpr std::uint32_t status_was_machine = 3U << 11U;
    static constexpr std::uint32_t external_cause = 11;

    static void check(uc_err error) {
        if (error != UC_ERR_OK) {
            throw std::runtime_error(std::string("Unicorn: ") + uc_strerror(error));
        }
    }
    [[nodiscard]] std::uint32_t get(int name) const {
        std::uint64_t value = 0;
        check(uc_reg_read(core_.get(), name, &value));
        return static_cast<std::uint32_t>(value);
    }
    void set(int name, std::uint64_t value) { check(uc_reg_write(core_.get(), name, &value)); }

    /// The RAM is reached by a direct pointer, and everything below it by transactions.
    void boot() {
        uc_engine* core = nullptr;
        check(uc_open(UC_ARCH_RISCV, UC_MODE_RISCV32, &core));
        core_.reset(core);
        tlm::tlm_generic_payload payload;
        payload.set_address(RAM_BASE);
        tlm::tlm_dmi ram;
        if (!socket->get_direct_mem_ptr(payload, ram)) {
            throw std::runtime_error("the RAM offers no direct access");
        }
        ram_ = ram.get_dmi_ptr();
        check(uc_mem_map_ptr(core, RAM_BASE, RAM_BYTES, UC_PROT_ALL, ram_));
        check(uc_mmio_map(core, 0, RAM_BASE, on_load, this, on_store, this));
        uc_hook hook = 0;
        check(uc_hook_add(core, &hook, UC_HOOK_CODE, reinterpret_cast<void*>(on_instruction), this,
                          1, 0));
        set(UC_RISCV_REG_PC, RAM_BASE);
        keeper_.reset();
    }

    void run() {
        boot();
        while (true) {
            check(uc_emu_start(core_.get(), get(UC_RISCV_REG_PC), 0, 0, 0));
            if (!fault_.empty()) {
                throw std::runtime_error(fault_);
            }
            keeper_.sync();
            must_sync_ = false;
            const std::uint32_t address = get(UC_RISCV_REG_PC);
            if (takes_interrupt()) {
                enter_handler(address);
            } else if (is_wfi(address)) {
                while (!is_pending()) {
                    wait(irq.posedge_event());
                }
                set(UC_RISCV_REG_PC, address + 4);
                keeper_.reset();
            }
        }
    }

    [[nodiscard]] bool is_wfi(std::uint64_t address) const {
        return address >= RAM_BASE && address - RAM_BASE <= RAM_BYTES - sizeof(wfi) &&
               std::memcmp(ram_ + (address - RAM_BASE), &wfi, sizeof(wfi)) == 0;
    }
    [[nodiscard]] bool is_pending() const {
        return irq.read() && (get(UC_RISCV_REG_MIE) & 1U << external_cause) != 0;
    }
    [[nodiscard]] bool takes_interrupt() const {
        return is_pending() && (get(UC_RISCV_REG_MSTATUS) & status_enabled) != 0;
    }
    void enter_handler(std::uint32_t interrupted) {
        set(UC_RISCV_REG_MEPC, interrupted);
        set(UC_RISCV_REG_MCAUSE, 1U << 31U | external_cause);
        set(UC_RISCV_REG_MSTATUS, (get(UC_RISCV_REG_MSTATUS) & ~status_enabled) |
                                      status_was_enabled | status_was_machine);
        set(UC_RISCV_REG_PC, get(UC_RISCV_REG_MTVEC) & ~3U);
    }

    static void on_instruction(uc_engine* core, std::uint64_t address, std::uint32_t /*bytes*/,
                               void* self) {
        Processor& processor = *static_cast<Processor*>(self);
        if (processor.must_sync_ || processor.keeper_.need_sync() || processor.is_wfi(address) ||
            processor.takes_interrupt()) {
            uc_emu_stop(core);
        } else {
            processor.keeper_.inc(processor.cycle_);
        }
    }
    static std::uint64_t on_load(uc_engine* /*core*/, std::uint64_t address, unsigned bytes,
                                 void* self) {
        return static_cast<Processor*>(self)->access(tlm::TLM_READ_COMMAND, address, bytes, 0);
    }
    static void on_store(uc_engine* /*core*/, std::uint64_t address, unsigned bytes,
                         std::uint64_t value, void* self) {
        static_cast<Processor*>(self)->access(tlm::TLM_WRITE_COMMAND, address, bytes, value);
    }

    std::uint64_t access(tlm::tlm_command command, std::uint64_t address, unsigned bytes,
                         std::uint64_t value) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
        payload.set_data_length(bytes);
        payload.set_streaming_width(bytes);
        sc_core::sc_time ahead = keeper_.get_local_time();
        socket->b_transport(payload, ahead);
        keeper_.set(ahead);
        if (!payload.is_response_ok()) {
            fault_ = "the processor got " + payload.get_response_string();
        }
        // A store may have cleared the interrupt, which the line shows only when the kernel has
        // run.
        must_sync_ = !fault_.empty() || (payload.is_write() && irq.read());
        return value;
    }

    std::unique_ptr<uc_engine, uc_err (*)(uc_engine*)> core_{nullptr, uc_close};
    unsigned char* ram_ = nullptr;
    const sc_core::sc_time cycle_{10, sc_core::SC_NS};
    tlm_utils::tlm_quantumkeeper keeper_;
    bool must_sync_ = false;
    std::string fault_;
};
