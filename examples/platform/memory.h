#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstring>
#include <vector>

/// A loosely timed RAM that moves a byte a nanosecond, and offers direct access.
class Memory : public sc_core::sc_module {
public:
    tlm_utils::simple_target_socket<Memory> socket{"socket"};
    std::vector<unsigned char> bytes;

    Memory(const sc_core::sc_module_name& name, std::size_t size) : sc_module(name), bytes(size) {
        socket.register_b_transport(this, &Memory::serve);
        socket.register_get_direct_mem_ptr(this, &Memory::offer);
    }

private:
    void serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        const std::uint64_t address = payload.get_address();
        const unsigned length = payload.get_data_length();
        if (address > bytes.size() || length > bytes.size() - address) {
            payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
            return;
        }
        payload.is_read() ? std::memcpy(payload.get_data_ptr(), &bytes[address], length)
                          : std::memcpy(&bytes[address], payload.get_data_ptr(), length);
        delay += sc_core::sc_time(length, sc_core::SC_NS);
        payload.set_dmi_allowed(true);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    bool offer(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
        dmi.set_dmi_ptr(bytes.data());
        dmi.set_start_address(0);
        dmi.set_end_address(bytes.size() - 1);
        dmi.allow_read_write();
        dmi.set_read_latency(sc_core::sc_time(1, sc_core::SC_NS));
        dmi.set_write_latency(sc_core::sc_time(1, sc_core::SC_NS));
        return true;
    }
};
