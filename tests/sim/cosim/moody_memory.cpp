#include "tests/sim/cosim/moody_memory.h"

#include <cstring>

namespace crosstile::test {

MoodyMemory::MoodyMemory(const sc_core::sc_module_name& name, unsigned seed)
    : sc_module(name), is_moody_(seed != 0), random_(seed) {
    socket.bind(*this);
    SC_THREAD(respond);
}

void MoodyMemory::revoke_dmi() {
    socket->invalidate_direct_mem_ptr(0, bytes.size() - 1);
    bytes = std::vector<unsigned char>(bytes);
}

void MoodyMemory::execute(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    ++transactions;
    const std::uint64_t address = payload.get_address();
    const unsigned length = payload.get_data_length();
    if (address > bytes.size() || length > bytes.size() - address) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    payload.is_read() ? std::memcpy(payload.get_data_ptr(), &bytes[address], length)
                      : std::memcpy(&bytes[address], payload.get_data_ptr(), length);
    delay += sc_core::sc_time(length, sc_core::SC_NS);
    payload.set_dmi_allowed(offers_dmi);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void MoodyMemory::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (below(2) == 1) {
        wait(delay + some_time());
        delay = sc_core::SC_ZERO_TIME;
    }
    execute(payload, delay);
}

tlm::tlm_sync_enum MoodyMemory::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) {
        response_ended_.notify(delay);
        return below(2) == 0 ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
    }
    const unsigned mood = below(4);
    if (mood < 2) {
        execute(payload, delay);
        phase = tlm::BEGIN_RESP;
        return mood == 0 ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
    }
    if (mood == 2) {
        phase = tlm::END_REQ;
        delay += some_time();
    }
    payload.acquire();
    requests_.push_back({&payload, sc_core::sc_time_stamp() + delay, mood == 2});
    requested_.notify(sc_core::SC_ZERO_TIME);
    return mood == 2 ? tlm::TLM_UPDATED : tlm::TLM_ACCEPTED;
}

void MoodyMemory::respond() {
    while (true) {
        while (requests_.empty()) {
            wait(requested_);
        }
        const Request request = requests_.front();
        requests_.pop_front();
        wait(std::max(request.due, sc_core::sc_time_stamp()) - sc_core::sc_time_stamp() +
             some_time());
        tlm::tlm_phase phase = tlm::END_REQ;
        sc_core::sc_time delay;
        if (!request.has_ended && below(2) == 0) {
            socket->nb_transport_bw(*request.payload, phase, delay);
            wait(some_time());
        }
        execute(*request.payload, delay);
        phase = tlm::BEGIN_RESP;
        if (socket->nb_transport_bw(*request.payload, phase, delay) == tlm::TLM_ACCEPTED) {
            wait(response_ended_);
        }
        wait(delay + some_time());  // a target may keep its reference for longer
        request.payload->release();
    }
}

bool MoodyMemory::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    constexpr std::uint64_t page = 4096;
    const std::uint64_t start = payload.get_address() / page * page;
    dmi.set_dmi_ptr(&bytes[start]);
    dmi.set_start_address(start);
    dmi.set_end_address(start + page - 1);
    dmi.set_granted_access(payload.is_read() ? tlm::tlm_dmi::DMI_ACCESS_READ
                                             : tlm::tlm_dmi::DMI_ACCESS_WRITE);
    dmi.set_read_latency(sc_core::sc_time(1, sc_core::SC_NS));
    dmi.set_write_latency(sc_core::sc_time(1, sc_core::SC_NS));
    return below(3) == 0;
}

}  // namespace crosstile::test
