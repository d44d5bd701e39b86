#include "models/host/host_dma.h"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace crosstile {
namespace {

BusError refusal(tlm::tlm_command command, std::uint64_t address, tlm::tlm_response_status status) {
    tlm::tlm_generic_payload named;
    named.set_response_status(status);
    std::ostringstream text;
    text << "the DMA's " << (command == tlm::TLM_READ_COMMAND ? "read" : "write") << " at 0x"
         << std::hex << address << " got " << named.get_response_string();
    return {address, text.str()};
}

}  // namespace

HostDma::HostDma(tlm::tlm_initiator_socket<>& socket, const HostDmaSpec& spec)
    : socket_(socket), spec_(spec) {
    if (spec.burst_bytes == 0) {
        throw std::invalid_argument("a DMA burst needs at least one byte");
    }
    socket.bind(*this);
}

void HostDma::read(std::uint64_t address, void* to, std::uint64_t bytes) {
    copy(tlm::TLM_READ_COMMAND, address, static_cast<unsigned char*>(to), bytes);
}

void HostDma::write(std::uint64_t address, const void* from, std::uint64_t bytes) {
    // A payload has one pointer for both directions, and no target may change a write's data.
    copy(tlm::TLM_WRITE_COMMAND, address, static_cast<unsigned char*>(const_cast<void*>(from)),
         bytes);
}

void HostDma::copy(tlm::tlm_command command, std::uint64_t address, unsigned char* data,
                   std::uint64_t bytes) {
    if (bytes > 0 && bytes - 1 > UINT64_MAX - address) {
        throw BusError(address, "the buffer runs past the end of the address space");
    }
    const Ticks begin = clock_.ticks(sc_core::sc_time_stamp());
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
    while (bytes > 0 && !is_aborted) {
        const Burst burst{command, address, data,
                          static_cast<unsigned>(std::min<std::uint64_t>(
                              bytes, spec_.burst_bytes - address % spec_.burst_bytes))};
        status = copy_directly(burst) ? tlm::TLM_OK_RESPONSE : transport(burst);
        if (status != tlm::TLM_OK_RESPONSE) {
            break;
        }
        address += burst.bytes;
        data += burst.bytes;
        bytes -= burst.bytes;
        bytes_moved += burst.bytes;
        if (ahead_ >= tlm::tlm_global_quantum::instance().compute_local_quantum()) {
            catch_up();
        }
    }
    catch_up();
    time_taken += clock_.ticks(sc_core::sc_time_stamp()) - begin;
    if (is_aborted) {
        throw Aborted();
    }
    if (status != tlm::TLM_OK_RESPONSE) {
        throw refusal(command, address, status);
    }
}

void HostDma::catch_up() {
    if (ahead_ != sc_core::SC_ZERO_TIME) {
        sc_core::wait(ahead_);
        ahead_ = sc_core::SC_ZERO_TIME;
    }
}

bool HostDma::copy_directly(const Burst& burst) {
    const bool reads = burst.command == tlm::TLM_READ_COMMAND;
    for (const tlm::tlm_dmi& region : regions_) {
        if (burst.address >= region.get_start_address() &&
            burst.address + (burst.bytes - 1) <= region.get_end_address() &&
            (reads ? region.is_read_allowed() : region.is_write_allowed())) {
            unsigned char* host =
                region.get_dmi_ptr() + (burst.address - region.get_start_address());
            std::memcpy(reads ? burst.data : host, reads ? host : burst.data, burst.bytes);
            // The standard gives DMI latencies for each byte.
            ahead_ +=
                burst.bytes * (reads ? region.get_read_latency() : region.get_write_latency());
            return true;
        }
    }
    return false;
}

tlm::tlm_response_status HostDma::transport(const Burst& burst) {
    tlm::tlm_generic_payload& payload = allocate(burst);
    spec_.is_blocking ? socket_->b_transport(payload, ahead_) : run_phases(payload);
    const tlm::tlm_response_status status = payload.get_response_status();
    const bool is_offered = payload.is_dmi_allowed();
    payload.release();
    if (spec_.uses_dmi && is_offered && status == tlm::TLM_OK_RESPONSE) {
        ask_for_dmi(burst);
    }
    return status;
}

void HostDma::run_phases(tlm::tlm_generic_payload& payload) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    awaited_ = &payload;
    const tlm::tlm_sync_enum answer = socket_->nb_transport_fw(payload, phase, ahead_);
    if (answer == tlm::TLM_COMPLETED) {
        awaited_ = nullptr;
        catch_up();
    } else if (answer == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP) {
        awaited_ = nullptr;
        catch_up();
        phase = tlm::END_RESP;
        socket_->nb_transport_fw(payload, phase, ahead_);
    } else {
        ahead_ = sc_core::SC_ZERO_TIME;  // the response comes later than that
        sc_core::wait(responded_);
    }
}

// END_REQ needs no answer: the next request waits for the response anyway.
tlm::tlm_sync_enum HostDma::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                            tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase != tlm::BEGIN_RESP || &payload != awaited_) {
        return tlm::TLM_ACCEPTED;
    }
    awaited_ = nullptr;
    responded_.notify(delay);
    return tlm::TLM_COMPLETED;
}

void HostDma::ask_for_dmi(const Burst& burst) {
    tlm::tlm_generic_payload& payload = allocate(burst);
    tlm::tlm_dmi region;
    const bool is_granted = socket_->get_direct_mem_ptr(payload, region);
    payload.release();
    const auto is_same = [&](const tlm::tlm_dmi& known) {
        return known.get_start_address() == region.get_start_address() &&
               known.get_end_address() == region.get_end_address() &&
               known.get_granted_access() == region.get_granted_access();
    };
    if (is_granted && std::none_of(regions_.begin(), regions_.end(), is_same)) {
        regions_.push_back(region);
    }
}

void HostDma::invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) {
    std::erase_if(regions_, [&](const tlm::tlm_dmi& region) {
        return region.get_start_address() <= end && start <= region.get_end_address();
    });
}

tlm::tlm_generic_payload& HostDma::allocate(const Burst& burst) {
    if (free_.empty()) {
        free_.push_back(&payloads_.emplace_back(static_cast<tlm::tlm_mm_interface*>(this)));
    }
    tlm::tlm_generic_payload& payload = *free_.back();
    free_.pop_back();
    payload.acquire();
    payload.set_command(burst.command);
    payload.set_address(burst.address);
    payload.set_data_ptr(burst.data);
    payload.set_data_length(burst.bytes);
    payload.set_streaming_width(burst.bytes);
    payload.set_byte_enable_ptr(nullptr);
    payload.set_dmi_allowed(false);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    return payload;
}

void HostDma::free(tlm::tlm_generic_payload* payload) {
    payload->reset();
    free_.push_back(payload);
}

}  // namespace crosstile
