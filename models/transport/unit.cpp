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
    const Ticks now = simcontext()->time_stamp().value();
    auto* envelope = find_extension<Envelope>(payload);
    const auto done =
        envelope == nullptr ? std::nullopt : serve(payload, *envelope, later(now, delay.value()));
    if (!done) {
        payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
        return;
    }
    delay = sc_core::sc_time::from_value(*done - now);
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

Ticks UnitPort::send(tlm::tlm_generic_payload& payload, Ticks delay) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time annotated =
        delay == 0 ? sc_core::SC_ZERO_TIME : sc_core::sc_time::from_value(delay);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    if (socket_->nb_transport_fw(payload, phase, annotated) != tlm::TLM_COMPLETED ||
        !payload.is_response_ok()) {
        throw std::logic_error(std::string(socket_.name()) + ": " + payload.get_response_string());
    }
    return annotated.value();
}

tlm::tlm_sync_enum UnitPort::nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                             tlm::tlm_phase& /*phase*/,
                                             sc_core::sc_time& /*delay*/) {
    throw std::logic_error(std::string(socket_.name()) + ": a unit answered a second time");
}

}  // namespace crosstile
