#include "models/chip/sequencer.h"

#include <utility>

namespace crosstile {

// The queue gives its greatest entry first, so "less" means "later".
bool Sequencer::Due::operator<(const Due& other) const {
    if (time != other.time) {
        return time > other.time;
    }
    if (rank != other.rank) {
        return rank > other.rank;
    }
    return subrank != other.subrank ? subrank > other.subrank
                                    : other.command->envelope.tag < command->envelope.tag;
}

// What ends at an instant goes first, since it may start requests that compete at that instant.
// A field that is too large for its bits saturates with those after it, and the whole tag decides.
Sequencer::Due::Due(Ticks when, Command& waiting) : time(when), command(&waiting) {
    const Tag& tag = waiting.envelope.tag;
    const auto step = static_cast<std::uint64_t>(tag.step);
    const auto burst = static_cast<std::uint64_t>(tag.burst);
    const bool fits = step >> 40U == 0 && tag.layer >> 20U == 0;
    rank =
        (waiting.next == waiting.end ? 0 : std::uint64_t{1} << 63U) |
        (fits ? step << 22U | std::uint64_t{tag.layer} << 2U | static_cast<std::uint64_t>(tag.phase)
              : UINT64_MAX >> 1U);
    subrank = fits && burst >> 22U == 0 && tag.source >> 42U == 0 ? burst << 42U | tag.source
                                                                  : UINT64_MAX;
}

Sequencer::Sequencer(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_METHOD(wake);
    sensitive << next_;
}

Command& Sequencer::allocate() {
    if (free_.empty()) {
        return commands_.emplace_back();
    }
    Command* command = free_.back();
    free_.pop_back();
    return *command;
}

void Sequencer::issue(Command& command, const Path& path, CommandListener& listener) {
    const Ticks now = simcontext()->time_stamp().value();
    command.next = path.data();
    command.end = path.data() + path.size();
    command.listener = &listener;
    command.envelope.tail = now;
    due_.emplace(now, command);
    if (!awake_) {
        next_.notify(sc_core::SC_ZERO_TIME);
    }
}

void Sequencer::rethrow_error() {
    if (error_) {
        std::rethrow_exception(std::exchange(error_, nullptr));
    }
}

void Sequencer::wake() {
    const Ticks now = simcontext()->time_stamp().value();
    awake_ = true;
    try {
        while (!due_.empty() && due_.top().time == now) {
            Command& command = *due_.top().command;
            due_.pop();
            advance(command, now);
        }
    } catch (...) {
        error_ = std::current_exception();
        due_ = {};
    }
    awake_ = false;
    if (!due_.empty()) {
        next_.notify(sc_core::sc_time::from_value(due_.top().time - now));
    }
}

void Sequencer::advance(Command& command, Ticks now) {
    if (command.next == command.end) {
        command.listener->on_done(command);
        free_.push_back(&command);
        return;
    }
    const Stop& stop = *command.next++;
    command.payload.set_command(stop.access);
    command.envelope.exit = stop.exit;
    const Ticks head = now + stop.port->send(command.payload, 0);
    due_.emplace(command.next == command.end ? command.envelope.tail : head, command);
}

}  // namespace crosstile
