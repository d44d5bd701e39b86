#include "models/fabric/bridge.h"

#include <sstream>

namespace crosstile {
namespace {

std::string described(const tlm::tlm_generic_payload& payload) {
    std::ostringstream text;
    text << (payload.is_write() ? "the write of " : "the read of ") << payload.get_data_length()
         << " bytes at 0x" << std::hex << payload.get_address();
    return text.str();
}

}  // namespace

BridgeBase::BridgeBase(const sc_core::sc_module_name& name, Place place,
                       const BridgeOptions& options)
    : sc_module(name), place_(place), options_(options) {
    if (place.kind == Place::Kind::registers || place.index < 0) {
        throw std::invalid_argument(std::string(this->name()) +
                                    ": expected the place of a buffer or a DRAM");
    }
    if (options.transaction_bytes == 0 || options.most_open == 0 ||
        !(options.timeout > Seconds())) {
        throw std::invalid_argument(std::string(this->name()) +
                                    ": transaction_bytes, most_open and timeout must be above 0");
    }
    SC_METHOD(work);
    sensitive << wake_;
    dont_initialize();
    SC_METHOD(time_out);
    sensitive << silence_;
    dont_initialize();
}

void BridgeBase::carry(Move move) {
    if (error_) {
        std::rethrow_exception(error_);
    }
    OpenMove& open = moves_.emplace_back(OpenMove{std::move(move)});
    const Transfer& transfer = open.move.transfer;
    transfer.extent.for_each_run(transfer.bytes, [&](std::uint64_t address, std::int64_t length) {
        open.unsent.emplace_back(options_.base_address + address, length);
    });
    if (sending_ == moves_.end()) {
        sending_ = std::prev(moves_.end());
    }
    wake_.notify(sc_core::SC_ZERO_TIME);
}

void BridgeBase::work() {
    const sc_core::sc_time& now = sc_core::sc_time_stamp();
    try {
        while (!error_) {
            if (!expected_.empty() && expected_.begin()->first <= now) {
                const auto [transaction, news] = expected_.extract(expected_.begin()).mapped();
                act_on(*transaction, news);
            } else if (sending_ != moves_.end() && requesting_ == nullptr &&
                       open_.size() < options_.most_open &&
                       clock_.ceiling(sending_->move.transfer.arrival) <= now) {
                send_next(*sending_);
            } else {
                break;
            }
        }
    } catch (const std::exception&) {
        fail(std::current_exception());
    }
    silence_.cancel();
    if (error_) {
        return;
    }
    if (!expected_.empty()) {
        wake_.notify(expected_.begin()->first - now);
    } else if (!open_.empty()) {
        silence_.notify(clock_.ceiling(Timebase().ticks(options_.timeout)));
    }
    if (sending_ != moves_.end() && clock_.ceiling(sending_->move.transfer.arrival) > now) {
        wake_.notify(clock_.ceiling(sending_->move.transfer.arrival) - now);
    }
}

void BridgeBase::send_next(OpenMove& move) {
    auto& [address, left] = move.unsent.front();
    const std::uint64_t within = address % options_.transaction_bytes;
    const auto length = std::min<std::uint64_t>(options_.transaction_bytes - within, left);
    if (spare_.empty()) {
        spare_.push_back(&pool_.emplace_back());
        spare_.back()->set_mm(this);
    }
    Transaction& transaction = *spare_.back();
    spare_.pop_back();
    const bool is_whole = options_.whole_transactions;
    transaction.bytes.assign(is_whole ? options_.transaction_bytes : length, 0);
    transaction.set_command(move.move.transfer.is_write ? tlm::TLM_WRITE_COMMAND
                                                        : tlm::TLM_READ_COMMAND);
    transaction.set_address(is_whole ? address - within : address);
    transaction.set_data_ptr(transaction.bytes.data());
    transaction.set_data_length(static_cast<unsigned>(transaction.bytes.size()));
    transaction.set_streaming_width(transaction.get_data_length());
    transaction.set_byte_enable_ptr(nullptr);
    transaction.set_dmi_allowed(false);
    transaction.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    transaction.state = Transaction::State::requested;
    transaction.move = sending_;
    transaction.acquire();
    open_.insert(&transaction);
    requesting_ = &transaction;

    ++move.open;
    move.start = move.start.value_or(clock_.ticks(sc_core::sc_time_stamp()));
    address += length;
    left -= static_cast<std::int64_t>(length);
    if (left == 0) {
        move.unsent.pop_front();
    }
    if (!move.move.answer.is_awaited()) {  // the machine was reset
        move.unsent.clear();
    }
    if (move.unsent.empty()) {
        ++sending_;
    }

    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum reply = forward(transaction, phase, delay);
    if (reply == tlm::TLM_UPDATED) {
        hear(transaction, phase, delay);
    } else if (reply == tlm::TLM_COMPLETED) {
        if (transaction.state == Transaction::State::answered) {
            refuse("answered " + described(transaction) + " twice");
        }
        transaction.state = Transaction::State::answered;
        expect(transaction, News::completed, delay);
    }
}

tlm::tlm_sync_enum BridgeBase::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                               tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    try {
        if (!error_ && !open_.contains(&payload)) {
            refuse(std::string("sent ") + phase.get_name() + " for a transaction that is not open");
        }
        if (!error_) {
            hear(static_cast<Transaction&>(payload), phase, delay);
        }
    } catch (const BridgeError&) {  // the target's process could not pass it on
        fail(std::current_exception());
    }
    return tlm::TLM_ACCEPTED;
}

void BridgeBase::hear(Transaction& transaction, const tlm::tlm_phase& phase,
                      const sc_core::sc_time& delay) {
    using State = Transaction::State;
    if (phase == tlm::END_REQ && transaction.state == State::requested) {
        transaction.state = State::accepted;
        expect(transaction, News::request_ended, delay);
    } else if (phase == tlm::BEGIN_RESP && transaction.state != State::answered) {
        if (responding_ != nullptr) {
            refuse("sent BEGIN_RESP for " + described(transaction) + " before the END_RESP of " +
                   described(*responding_));
        }
        transaction.state = State::answered;
        responding_ = &transaction;
        expect(transaction, News::response_began, delay);
    } else if (phase <= tlm::END_RESP) {  // the protocol lets us ignore any further phase
        refuse(std::string("sent ") + phase.get_name() + " out of turn, for " +
               described(transaction));
    }
}

void BridgeBase::expect(Transaction& transaction, News news, const sc_core::sc_time& delay) {
    transaction.acquire();
    expected_.emplace(sc_core::sc_time_stamp() + delay, std::pair{&transaction, news});
    wake_.notify(delay);
}

void BridgeBase::act_on(Transaction& transaction, News news) {
    if (requesting_ == &transaction) {  // a response also ends its request
        requesting_ = nullptr;
    }
    if (news != News::request_ended && !transaction.is_response_ok()) {
        refuse("answered " + described(transaction) + " with " + transaction.get_response_string());
    }
    if (news == News::response_began) {
        responding_ = nullptr;
        tlm::tlm_phase phase = tlm::END_RESP;
        sc_core::sc_time delay;
        forward(transaction, phase, delay);
    }
    if (news != News::request_ended && !error_) {
        complete(transaction);
    }
    transaction.release();
}

void BridgeBase::complete(Transaction& transaction) {
    ++transactions_;
    open_.erase(&transaction);
    const auto move = transaction.move;
    transaction.release();
    if (--move->open > 0 || !move->unsent.empty()) {
        return;
    }
    if (move->move.answer.is_awaited()) {
        const Ticks end = clock_.ticks(sc_core::sc_time_stamp());
        move->move.on_end(move->start.value_or(end), end);
        move->move.answer.give(end);
    }
    moves_.erase(move);
}

void BridgeBase::free(tlm::tlm_generic_payload* payload) {
    payload->reset();
    spare_.push_back(static_cast<Transaction*>(payload));
}

void BridgeBase::time_out() {
    if (open_.empty() || !expected_.empty()) {
        return;
    }
    const auto first = std::min_element(
        open_.begin(), open_.end(),
        [](const auto* a, const auto* b) { return a->get_address() < b->get_address(); });
    try {
        refuse("has not answered " + described(**first) + " within " +
               clock_.ceiling(Timebase().ticks(options_.timeout)).to_string());
    } catch (const BridgeError&) {
        fail(std::current_exception());
    }
}

void BridgeBase::refuse(const std::string& why) const {
    throw BridgeError("the target " + target_name_ + " of the bridge " + name() + " " + why);
}

// The moves stay, since the target may still hold their transactions.
void BridgeBase::fail(const std::exception_ptr& error) {
    error_ = error;
    for (const OpenMove& open : moves_) {
        open.move.answer.fail(error);
    }
}

}  // namespace crosstile
