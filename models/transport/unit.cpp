#include "models/transport/unit.h"

#include <string>

namespace crosstile {

Unit::Unit(const sc_core::sc_module_name& name, Probe& probe) : sc_module(name), probe_(probe) {
    socket.bind(*this);
}

tlm::tlm_sync_enum Unit::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                         tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
}

void Unit::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const sc_core::sc_time& now = simcontext()->time_stamp();
    auto* envelope = find_extension<Envelope>(payload);
    std::optional<Ticks> done;
    if (envelope != nullptr) {
        const bool is_within_chip = envelope->head.has_value();
        done = serve(payload, *envelope,
                     is_within_chip ? *envelope->head : later(0, clock_.ticks(now + delay)));
        if (done && is_within_chip) {
            envelope->head = done;
        } else if (done) {
            delay = clock_.ceiling(*done) - now;
        }
    }
    if (!done) {
        payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
        return;
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

bool Unit::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) {
    return false;
}

unsigned Unit::transport_dbg(tlm::tlm_generic_payload& /*payload*/) { return 0; }

UnitPort::UnitPort(const char* name, Unit& target) : socket_(name) {
    socket_.bind(*this);
    socket_.bind(target.socket);
}

void UnitPort::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    if (socket_->nb_transport_fw(payload, phase, delay) != tlm::TLM_COMPLETED ||
        !payload.is_response_ok()) {
        throw std::logic_error(std::string(socket_.name()) + ": " + payload.get_response_string());
    }
}

Ticks UnitPort::send(tlm::tlm_generic_payload& payload, Ticks delay) {
    const KernelClock clock;
    sc_core::sc_time annotated = clock.ceiling(delay);
    transport(payload, annotated);
    return clock.ticks(annotated);
}

Ticks UnitPort::carry(tlm::tlm_generic_payload& payload, Envelope& envelope, Ticks arrival) {
    sc_core::sc_time unused;
    const bool is_passed_on = envelope.head.has_value();
    envelope.head = arrival;
    transport(payload, unused);
    const Ticks head = envelope.head.value_or(arrival);
    if (!is_passed_on) {
        envelope.head.reset();
    }
    return head;
}

tlm::tlm_sync_enum UnitPort::nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                             tlm::tlm_phase& /*phase*/,
                                             sc_core::sc_time& /*delay*/) {
    throw std::logic_error(std::string(socket_.name()) + ": a unit answered a second time");
}

}  // namespace crosstile
