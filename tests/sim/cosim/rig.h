#pragma once

#include <cstring>
#include <functional>
#include <nlohmann/json.hpp>

#include "crosstile/accelerator.h"
#include "tests/sim/cosim/moody_memory.h"
#include "tests/sim/cosim/protocol_checker.h"
#include "tests/support/scratch_folder.h"

namespace crosstile::test {

/// A peripheral between two protocol checkers, a memory, and a thread that plays the host.
class Rig : public sc_core::sc_module, public tlm::tlm_bw_transport_if<> {
public:
    using Program = std::function<void(Rig&)>;
    static constexpr std::uint64_t weights_at = 0x40000;
    static constexpr std::uint64_t input_at = 0x1003;
    static constexpr std::uint64_t output_at = 0x20000;
    static constexpr std::uint64_t target_at = 0x30000;

    tlm::tlm_initiator_socket<> socket{"socket"};
    ProtocolChecker register_checker{"register_checker"};
    ProtocolChecker dma_checker{"dma_checker"};
    MoodyMemory memory;
    sc_core::sc_signal<bool> irq{"irq"};
    sc_core::sc_signal<bool> reset{"reset"};
    std::function<tlm::tlm_sync_enum(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_core::sc_time&)>
        on_backward;

    SC_HAS_PROCESS(Rig);
    Rig(const sc_core::sc_module_name& name, Peripheral& device, unsigned memory_seed = 0);

    /// Runs the kernel until it is idle. Throws what the program threw, or if it never ended.
    void run(Program program);

    std::uint64_t read(std::uint32_t offset, unsigned bytes = 4);
    std::uint64_t wide(std::uint32_t offset) { return read(offset, 8); }
    void write(std::uint32_t offset, std::uint64_t value, unsigned bytes = 4,
               sc_core::sc_time ahead = {});
    void set_buffer(std::uint32_t address_register, std::uint64_t address, std::uint64_t bytes);
    template <typename Value>
    void place(std::uint32_t address_register, std::uint64_t address,
               const std::vector<Value>& values) {
        std::memcpy(&memory.bytes[address], values.data(), values.size() * sizeof(Value));
        set_buffer(address_register, address, values.size() * sizeof(Value));
    }

    void start(std::uint32_t command, const sc_core::sc_time& ahead = {});
    /// Waits for the job, and returns ERROR.
    std::uint32_t finish();
    std::uint32_t command(std::uint32_t code);
    void load(const std::vector<std::uint8_t>& image);
    void set_job(const std::vector<float>& inputs);
    /// Empty if the job failed.
    std::vector<float> infer(const std::vector<float>& inputs);
    std::vector<float> outputs();
    std::string error_text();
    /// What the device did against the protocol, on either socket.
    [[nodiscard]] std::vector<std::string> device_faults() const;

    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override {
        return on_backward(payload, phase, delay);
    }
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

private:
    void play();
    void access(tlm::tlm_command command, std::uint32_t offset, void* data, unsigned bytes,
                sc_core::sc_time& ahead);

    Program program_;
    bool has_ended_ = false;
};

/// y = relu(W x) with W = [[1, 2, 3], [-1, 0, 1]] / 8, as a workload in a scratch folder.
class TinyNetwork {
public:
    TinyNetwork();

    [[nodiscard]] std::vector<std::uint8_t> compile(const std::string& config,
                                                    const CompileOptions& options = {}) const;

    std::filesystem::path workload;
    const std::vector<float> inputs{8, 16, 24, 8, 0, 0};
    const std::vector<float> outputs{14, 2, 1, 0};

private:
    ScratchFolder folder_;
};

/// Builds few tiles ahead, which saves the tests' time.
AcceleratorOptions small_chip(const std::vector<std::string>& overrides = {});

}  // namespace crosstile::test
