#pragma once

#include <cstdint>
#include <deque>
#include <systemc>
#include <tlm>

#include "models/transport/kernel_clock.h"

namespace crosstile {

/// A device's 32-bit registers, by byte offset. Reading changes nothing.
class RegisterFile {
public:
    enum class Access : std::uint8_t {
        none,
        read_only,
        storage,  ///< It holds what is written, so a debugger may write it.
        action
    };

    virtual ~RegisterFile() = default;

    [[nodiscard]] virtual Access access(std::uint64_t offset) const = 0;
    [[nodiscard]] virtual std::uint32_t read(std::uint64_t offset) const = 0;
    /// `delay` is how far the writer's own time is ahead of the kernel's.
    virtual void write(std::uint64_t offset, std::uint32_t value,
                       const sc_core::sc_time& delay) = 0;
};

/// Serves a target socket from a register file: blocking, non-blocking and debug transport. It
/// takes reads of any bytes, and writes of whole words. A refused transaction changes nothing.
class RegisterPort : public sc_core::sc_module, public tlm::tlm_fw_transport_if<> {
public:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates the macro
    SC_HAS_PROCESS(RegisterPort);
#endif
    /// Binds itself to `socket`. Each word of a transaction takes `word_time`.
    RegisterPort(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& socket,
                 RegisterFile& registers, Ticks word_time);

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;

private:
    struct Waiting {
        tlm::tlm_generic_payload* payload;
        bool is_acquired;
        sc_core::sc_time due;
    };

    [[nodiscard]] tlm::tlm_response_status check(const tlm::tlm_generic_payload& payload) const;
    /// Adds its time to `delay`.
    void execute(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    void copy_out(std::uint64_t address, unsigned char* to, unsigned bytes) const;
    void copy_in(std::uint64_t address, const unsigned char* from, unsigned bytes,
                 const sc_core::sc_time& delay);

    void advance();
    bool accept_request();
    bool begin_response();
    void note_end_of_response(const sc_core::sc_time& delay);
    bool end_response();
    [[nodiscard]] bool is_due(const sc_core::sc_time& time);

    tlm::tlm_target_socket<>& socket_;
    RegisterFile& registers_;
    Ticks word_time_;
    KernelClock clock_;
    std::deque<Waiting> requests_;   ///< Before END_REQ.
    std::deque<Waiting> responses_;  ///< Executed, and before the end of their response.
    enum class Response { not_begun, begun, ending } response_ = Response::not_begun;
    sc_core::sc_event wake_;
};

}  // namespace crosstile
