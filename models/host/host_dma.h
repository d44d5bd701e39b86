#pragma once

#include <cstdint>
#include <deque>
#include <stdexcept>
#include <systemc>
#include <tlm>
#include <vector>

#include "models/transport/kernel_clock.h"

namespace crosstile {

/// The host's bus answered a DMA transaction with an error.
class BusError : public std::runtime_error {
public:
    BusError(std::uint64_t at, const std::string& message)
        : std::runtime_error(message), address(at) {}

    std::uint64_t address;
};

/// A reset ended the job.
class Aborted : public std::runtime_error {
public:
    Aborted() : std::runtime_error("the job was reset") {}
};

struct HostDmaSpec {
    unsigned burst_bytes = 256;  ///< No transaction crosses a multiple of this.
    bool is_blocking = true;
    bool uses_dmi = true;
};

/// Copies between a device and its host's memory, one transaction at a time. The host's bus and
/// memory decide how long that takes. Call read() and write() from an SC_THREAD.
class HostDma : public tlm::tlm_bw_transport_if<>, private tlm::tlm_mm_interface {
public:
    /// Binds itself to `socket`.
    HostDma(tlm::tlm_initiator_socket<>& socket, const HostDmaSpec& spec);

    /// Both throw BusError or Aborted, and return when the kernel has reached their end.
    void read(std::uint64_t address, void* to, std::uint64_t bytes);
    void write(std::uint64_t address, const void* from, std::uint64_t bytes);

    void clear_counters() { bytes_moved = time_taken = 0; }

    /// While it is set, no transaction starts. One that has begun runs to its end.
    bool is_aborted = false;
    std::uint64_t bytes_moved = 0;
    Ticks time_taken = 0;

    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) override;

private:
    struct Burst {
        tlm::tlm_command command;
        std::uint64_t address;
        unsigned char* data;
        unsigned bytes;
    };

    void copy(tlm::tlm_command command, std::uint64_t address, unsigned char* data,
              std::uint64_t bytes);
    bool copy_directly(const Burst& burst);
    tlm::tlm_response_status transport(const Burst& burst);
    void run_phases(tlm::tlm_generic_payload& payload);
    void ask_for_dmi(const Burst& burst);
    void catch_up();
    tlm::tlm_generic_payload& allocate(const Burst& burst);
    void free(tlm::tlm_generic_payload* payload) override;

    tlm::tlm_initiator_socket<>& socket_;
    HostDmaSpec spec_;
    KernelClock clock_;
    sc_core::sc_time ahead_;  ///< Of the kernel.
    std::vector<tlm::tlm_dmi> regions_;
    std::deque<tlm::tlm_generic_payload> payloads_;
    std::vector<tlm::tlm_generic_payload*> free_;
    const tlm::tlm_generic_payload* awaited_ = nullptr;
    sc_core::sc_event responded_;
};

}  // namespace crosstile
