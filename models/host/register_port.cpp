#include "models/host/register_port.h"

#include <algorithm>
#include <cstring>

namespace crosstile {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using Access = RegisterFile::Access;

constexpr unsigned word_bytes = 4;
/// With this many responses waiting, the port holds back END_REQ.
constexpr std::size_t most_responses = 2;

}  // namespace

RegisterPort::RegisterPort(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& socket,
                           RegisterFile& registers, Ticks word_time)
    : sc_module(name), socket_(socket), registers_(registers), word_time_(word_time) {
    socket.bind(*this);
    SC_METHOD(advance);
    sensitive << wake_;
}

tlm::tlm_response_status RegisterPort::check(const tlm::tlm_generic_payload& payload) const {
    const std::uint64_t address = payload.get_address();
    const unsigned length = payload.get_data_length();
    const unsigned width = payload.get_streaming_width();
    const std::uint64_t first = address - address % word_bytes;
    if (registers_.access(first) == Access::none || (payload.is_write() && first != address)) {
        return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    }
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        return tlm::TLM_OK_RESPONSE;
    }
    // A width of 0 is not legal, but many initiators leave it so and mean no streaming.
    if (length == 0 || (width != 0 && width < length) ||
        (payload.is_write() && length % word_bytes != 0)) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    if (const unsigned char* enables = payload.get_byte_enable_ptr();
        enables != nullptr &&
        (payload.get_byte_enable_length() == 0 ||
         std::any_of(enables, enables + std::min(payload.get_byte_enable_length(), length),
                     [](unsigned char enable) { return enable != TLM_BYTE_ENABLED; }))) {
        return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }
    bool is_writable = true;
    for (std::uint64_t word = first; word < address + length; word += word_bytes) {
        if (registers_.access(word) == Access::none) {
            return tlm::TLM_ADDRESS_ERROR_RESPONSE;
        }
        is_writable = is_writable && registers_.access(word) != Access::read_only;
    }
    if (!payload.is_read() && !(payload.is_write() && is_writable)) {
        return tlm::TLM_COMMAND_ERROR_RESPONSE;
    }
    return payload.get_data_ptr() == nullptr ? tlm::TLM_GENERIC_ERROR_RESPONSE
                                             : tlm::TLM_OK_RESPONSE;
}

void RegisterPort::copy_out(std::uint64_t address, unsigned char* to, unsigned bytes) const {
    for (const std::uint64_t end = address + bytes; address < end; ++address) {
        const std::uint64_t within = address % word_bytes;
        *to++ = static_cast<unsigned char>(registers_.read(address - within) >> (8 * within));
    }
}

void RegisterPort::copy_in(std::uint64_t address, const unsigned char* from, unsigned bytes,
                           const sc_time& delay) {
    for (unsigned done = 0; done < bytes; done += word_bytes) {
        std::uint32_t value = 0;
        std::memcpy(&value, from + done, word_bytes);
        registers_.write(address + done, value, delay);
    }
}

void RegisterPort::execute(tlm::tlm_generic_payload& payload, sc_time& delay) {
    payload.set_response_status(check(payload));
    const bool moves_data =
        payload.is_response_ok() && payload.get_command() != tlm::TLM_IGNORE_COMMAND;
    const unsigned length = moves_data ? payload.get_data_length() : 1;
    delay += clock_.ceiling((length + word_bytes - 1) / word_bytes * word_time_);
    if (moves_data && payload.is_read()) {
        copy_out(payload.get_address(), payload.get_data_ptr(), length);
    } else if (moves_data) {
        copy_in(payload.get_address(), payload.get_data_ptr(), length, delay);
    }
}

void RegisterPort::b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    execute(payload, delay);
}

unsigned RegisterPort::transport_dbg(tlm::tlm_generic_payload& payload) {
    const std::uint64_t address = payload.get_address();
    const unsigned length = payload.get_data_ptr() == nullptr ? 0 : payload.get_data_length();
    unsigned bytes = 0;
    if (payload.is_read()) {
        while (bytes < length &&
               registers_.access((address + bytes) / word_bytes * word_bytes) != Access::none) {
            ++bytes;
        }
        copy_out(address, payload.get_data_ptr(), bytes);
    } else if (payload.is_write() && address % word_bytes == 0) {
        while (length - bytes >= word_bytes &&
               registers_.access(address + bytes) == Access::storage) {
            bytes += word_bytes;
        }
        copy_in(address, payload.get_data_ptr(), bytes, sc_core::SC_ZERO_TIME);
    }
    return bytes;
}

bool RegisterPort::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
    dmi.init();
    dmi.allow_read_write();  // with the answer false, this is what is denied, at every address
    return false;
}

tlm::tlm_sync_enum RegisterPort::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                 tlm::tlm_phase& phase, sc_time& delay) {
    if (phase == tlm::BEGIN_REQ) {
        if (payload.has_mm()) {
            payload.acquire();
        }
        requests_.push_back({&payload, payload.has_mm(), sc_time_stamp() + delay});
        wake_.notify(delay);
    } else if (phase == tlm::END_RESP && response_ == Response::begun &&
               responses_.front().payload == &payload) {
        note_end_of_response(delay);
        wake_.notify(delay);
        return tlm::TLM_COMPLETED;
    } else if (phase <= tlm::END_RESP) {  // later ones are extended phases, which may be ignored
        SC_REPORT_WARNING("/crosstile/protocol",
                          (std::string(socket_.name()) + " ignores " + phase.get_name() +
                           ", which the base protocol does not allow here")
                              .c_str());
    }
    return tlm::TLM_ACCEPTED;
}

// The event keeps only its earliest notification, so each pass asks again for what is not due yet.
bool RegisterPort::is_due(const sc_time& time) {
    if (time > sc_time_stamp()) {
        wake_.notify(time - sc_time_stamp());
    }
    return time <= sc_time_stamp();
}

void RegisterPort::advance() {
    while (end_response() || begin_response() || accept_request()) {
    }
}

bool RegisterPort::accept_request() {
    if (requests_.empty() || responses_.size() >= most_responses ||
        !is_due(requests_.front().due)) {
        return false;
    }
    tlm::tlm_generic_payload& payload = *requests_.front().payload;
    const bool is_acquired = requests_.front().is_acquired;
    requests_.pop_front();
    sc_time time;
    execute(payload, time);
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_time delay;
    if (socket_->nb_transport_bw(payload, phase, delay) != tlm::TLM_COMPLETED) {
        responses_.push_back({&payload, is_acquired, sc_time_stamp() + time});
    } else if (is_acquired) {
        payload.release();
    }
    return true;
}

bool RegisterPort::begin_response() {
    if (responses_.empty() || response_ != Response::not_begun || !is_due(responses_.front().due)) {
        return false;
    }
    response_ = Response::begun;
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_time delay;
    if (socket_->nb_transport_bw(*responses_.front().payload, phase, delay) != tlm::TLM_ACCEPTED) {
        note_end_of_response(delay);
    }
    return true;
}

// The initiator may use the payload again at once, but the next response waits for the delay.
void RegisterPort::note_end_of_response(const sc_time& delay) {
    Waiting& response = responses_.front();
    response.due = sc_time_stamp() + delay;
    response_ = Response::ending;
    if (response.is_acquired) {
        response.payload->release();
    }
}

bool RegisterPort::end_response() {
    if (response_ != Response::ending || !is_due(responses_.front().due)) {
        return false;
    }
    responses_.pop_front();
    response_ = Response::not_begun;
    return true;
}

}  // namespace crosstile
