#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include <vector>

/// Routes blocking transactions and requests for direct access by address, in no time.
class Bus : public sc_core::sc_module {
public:
    tlm_utils::multi_passthrough_target_socket<Bus> initiators{"initiators"};

    explicit Bus(const sc_core::sc_module_name& name) : sc_module(name) {
        initiators.register_b_transport(this, &Bus::route);
        initiators.register_get_direct_mem_ptr(this, &Bus::route_dmi);
    }

    template <typename Socket>
    void map(std::uint64_t base, std::uint64_t bytes, Socket& target) {
        ranges_.push_back({base, bytes});
        targets_.bind(target);
    }

private:
    struct Range {
        std::uint64_t base;
        std::uint64_t bytes;
    };

    /// Makes the address an offset in its target. Returns -1 if nothing is there.
    int decode(tlm::tlm_generic_payload& payload) const {
        for (std::size_t index = 0; index < ranges_.size(); ++index) {
            if (const std::uint64_t offset = payload.get_address() - ranges_[index].base;
                offset < ranges_[index].bytes) {
                payload.set_address(offset);
                return static_cast<int>(index);
            }
        }
        return -1;
    }

    void route(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        const int target = decode(payload);
        target < 0 ? payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE)
                   : targets_[target]->b_transport(payload, delay);
    }

    bool route_dmi(int /*initiator*/, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
        const int target = decode(payload);
        if (target < 0 || !targets_[target]->get_direct_mem_ptr(payload, dmi)) {
            return false;
        }
        dmi.set_start_address(dmi.get_start_address() + ranges_[target].base);
        dmi.set_end_address(dmi.get_end_address() + ranges_[target].base);
        return true;
    }

    tlm_utils::multi_passthrough_initiator_socket<Bus> targets_{"targets"};
    std::vector<Range> ranges_;
};
