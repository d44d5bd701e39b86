#include "models/transport/unit.h"

#include <string>

namespace crosstile {

Usage Unit::shared_usage;

Unit::Unit(const sc_core::sc_module_name& name, Probe& probe) : sc_module(name), probe_(probe) {
    socket.bind(*this);
}

tlm::tlm_sync_enum Unit::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                         tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
}

void Unit::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    auto* envelope = find_extension<Envelope>(payload);
    const bool is_served =
        envelope != nullptr && (envelope->head ? serve_within_chip(payload, *envelope)
                                               : serve_outsider(payload, *envelope, delay));
    payload.set_response_status(is_served ? tlm::TLM_OK_RESPONSE : tlm::TLM_COMMAND_ERROR_RESPONSE);
}

inline bool Unit::serve_within_chip(tlm::tlm_generic_payload& payload, Envelope& envelope) {
    const std::optional<Ticks> done = serve(payload, envelope, envelope.head.value_or(0));
    if (done) {
        envelope.head = *done;
    }
    return done.has_value();
}

bool Unit::serve_outsider(tlm::tlm_generic_payload& payload, Envelope& envelope,
                          sc_core::sc_time& delay) {
    const sc_core::sc_time& now = simcontext()->time_stamp();
    const std::optional<Ticks> done = serve(payload, envelope, later(0, clock_.ticks(now + delay)));
    if (done) {
        delay = clock_.ceiling(*done) - now;
    }
    return done.has_value();
}

bool Unit::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) {
    return false;
}

unsigned Unit::transport_dbg(tlm::tlm_generic_payload& /*payload*/) { return 0; }

UnitPort::UnitPort(const char* name, Unit& target) : target_(target), socket_(name) {
    socket_.bind(*this);
    socket_.bind(target.socket);
}

inline void UnitPort::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    if (target_.nb_transport_fw(payload, phase, delay) != tlm::TLM_COMPLETED ||
        !payload.is_response_ok()) {
        refuse(payload);
    }
}

void UnitPort::refuse(const tlm::tlm_generic_payload& payload) const {
    throw std::logic_error(std::string(socket_.name()) + ": " + payload.get_response_string());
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
