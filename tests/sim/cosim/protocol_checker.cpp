#include "tests/sim/cosim/protocol_checker.h"

namespace crosstile::test {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using Payload = tlm::tlm_generic_payload;

void expect(bool holds, std::vector<std::string>& faults, const char* fault) {
    if (!holds && faults.size() < 20) {
        faults.emplace_back(fault);
    }
}

}  // namespace

ProtocolChecker::Attributes::Attributes(const Payload& payload)
    : command(payload.get_command()),
      data(payload.get_data_ptr()),
      length(payload.get_data_length()),
      width(payload.get_streaming_width()),
      enables(payload.get_byte_enable_ptr()) {
    if (payload.is_write() && data != nullptr) {
        written.assign(data, data + length);
    }
}

ProtocolChecker::ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    from_initiator.bind(*this);
    to_target.bind(*this);
}

void ProtocolChecker::check_request(const Payload& payload) {
    expect(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE, initiator_faults,
           "a request has a response status");
    expect(!payload.is_dmi_allowed(), initiator_faults, "a request has the DMI hint");
    expect(payload.get_data_ptr() != nullptr && payload.get_data_length() > 0 &&
               payload.get_streaming_width() > 0,
           initiator_faults, "a request has no data");
    expect(!open_.contains(&payload), initiator_faults, "a payload is used twice at once");
}

void ProtocolChecker::check_response(const Payload& payload, const Attributes& before) {
    expect(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, target_faults,
           "a response has no status");
    expect(Attributes(payload) == before, target_faults, "an attribute or written data changed");
}

void ProtocolChecker::b_transport(Payload& payload, sc_time& delay) {
    check_request(payload);
    expect(sc_core::sc_get_current_process_handle().proc_kind() == sc_core::SC_THREAD_PROC_,
           initiator_faults, "b_transport is called outside a thread");
    const Attributes before(payload);
    const sc_time sent = sc_time_stamp() + delay;
    const int references = payload.get_ref_count();
    to_target->b_transport(payload, delay);
    expect(sc_time_stamp() + delay >= sent, target_faults, "time goes back");
    expect(payload.get_ref_count() >= references, target_faults, "a reference was dropped");
    check_response(payload, before);
    ++completed;
}

void ProtocolChecker::close(Payload& payload, const sc_time& time) {
    request_ = request_ == &payload ? nullptr : request_;
    if (response_ == &payload) {
        response_ = nullptr;
        response_ended_ = time;
    }
    open_.erase(&payload);
    ++completed;
}

void ProtocolChecker::enter(Payload& payload, unsigned phase, const sc_time& delay,
                            bool is_forward) {
    auto& faults = is_forward ? initiator_faults : target_faults;
    const sc_time time = sc_time_stamp() + delay;
    if (is_forward != (phase == tlm::BEGIN_REQ || phase == tlm::END_RESP)) {
        return expect(false, faults, "a phase comes from the wrong side");
    }
    if (phase == tlm::BEGIN_REQ) {
        check_request(payload);
        expect(payload.has_mm() && payload.get_ref_count() > 0, faults,
               "a non-blocking request has no memory manager");
        expect(request_ == nullptr, faults, "a request breaks the exclusion rule");
        request_ = &payload;
        open_.insert_or_assign(&payload, Open{Attributes(payload), phase, time});
        return;
    }
    const auto found = open_.find(&payload);
    if (found == open_.end() || phase <= found->second.phase ||
        (phase == tlm::END_RESP && found->second.phase != tlm::BEGIN_RESP)) {
        return expect(false, faults, "a phase is out of order");
    }
    Open& open = found->second;
    expect(time >= open.time, faults, "time goes back");
    if (request_ == &payload) {
        held_requests += time > open.time ? 1 : 0;
        request_ = nullptr;
    }
    open.phase = phase;
    open.time = time;
    if (phase == tlm::BEGIN_RESP) {
        expect(response_ == nullptr && time >= response_ended_, faults,
               "a response breaks the exclusion rule");
        response_ = &payload;
        check_response(payload, open.attributes);
    } else if (phase == tlm::END_RESP) {
        close(payload, time);
    }
}

void ProtocolChecker::check_answer(Payload& payload, tlm::tlm_sync_enum answer, unsigned sent,
                                   unsigned phase, const sc_time& sent_delay, const sc_time& delay,
                                   bool is_forward) {
    auto& faults = is_forward ? target_faults : initiator_faults;
    expect(delay >= sent_delay, faults, "time goes back");
    if (answer == tlm::TLM_ACCEPTED) {
        expect(phase == sent && delay == sent_delay, faults, "TLM_ACCEPTED comes with a change");
    } else if (sent > tlm::END_RESP) {
        expect(false, faults, "an ignorable phase is not answered with TLM_ACCEPTED");
    } else if (answer == tlm::TLM_UPDATED) {
        enter(payload, phase, delay, !is_forward);
    } else if (const auto found = open_.find(&payload); found != open_.end()) {
        if (is_forward) {
            check_response(payload, found->second.attributes);
        }
        close(payload, sc_time_stamp() + delay);
    }
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_time& delay) {
    const unsigned sent = phase;
    const sc_time sent_delay = delay;
    if (sent <= tlm::END_RESP) {
        enter(payload, sent, delay, true);
    }
    ++forward_calls_;
    const tlm::tlm_sync_enum answer = to_target->nb_transport_fw(payload, phase, delay);
    --forward_calls_;
    check_answer(payload, answer, sent, phase, sent_delay, delay, true);
    return answer;
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_time& delay) {
    const unsigned sent = phase;
    const sc_time sent_delay = delay;
    expect(forward_calls_ == 0, target_faults, "nb_transport_bw is called from nb_transport_fw");
    if (sent <= tlm::END_RESP) {
        enter(payload, sent, delay, false);
    }
    const tlm::tlm_sync_enum answer = from_initiator->nb_transport_bw(payload, phase, delay);
    check_answer(payload, answer, sent, phase, sent_delay, delay, false);
    return answer;
}

unsigned ProtocolChecker::transport_dbg(Payload& payload) {
    const Attributes before(payload);
    const sc_dt::uint64 deltas = sc_core::sc_delta_count();
    const unsigned bytes = to_target->transport_dbg(payload);
    expect(bytes <= before.length && Attributes(payload) == before &&
               deltas == sc_core::sc_delta_count(),
           target_faults, "debug transport waits, overruns or changes an attribute");
    return bytes;
}

bool ProtocolChecker::get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) {
    expect(dmi.get_dmi_ptr() == nullptr && dmi.is_none_allowed(), initiator_faults,
           "a DMI descriptor is not fresh");
    const std::uint64_t address = payload.get_address();
    const bool is_granted = to_target->get_direct_mem_ptr(payload, dmi);
    expect(dmi.get_start_address() <= address && address <= dmi.get_end_address() &&
               (!is_granted || dmi.get_dmi_ptr() != nullptr),
           target_faults, "a DMI answer does not cover its request");
    return is_granted;
}

void ProtocolChecker::invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) {
    from_initiator->invalidate_direct_mem_ptr(start, end);
}

}  // namespace crosstile::test
