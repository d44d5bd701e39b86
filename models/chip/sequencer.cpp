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
    const Ticks start = now();
    command.next = path.data();
    command.end = path.data() + path.size();
    command.listener = &listener;
    command.envelope.tail = start;
    due_.emplace(start, command);
    if (!awake_) {
        next_.notify(sc_core::SC_ZERO_TIME);
    }
}

void Sequencer::rethrow_error() {
    if (error_) {
        std::rethrow_exception(std::exchange(error_, nullptr));
    }
}

void Sequencer::abort(std::exception_ptr error) {
    error_ = std::move(error);
    due_ = {};
    free_.clear();
    for (Command& command : commands_) {
        now_ = std::max(now_, command.envelope.tail);
        free_.push_back(&command);
    }
    next_.cancel();
    idle_.notify(sc_core::SC_ZERO_TIME);
}

Ticks Sequencer::now() const {
    return awake_ ? now_ : std::max(now_, clock_.ticks(simcontext()->time_stamp()));
}

void Sequencer::wait_until_idle() {
    while (!due_.empty()) {
        sc_core::wait(idle_);
    }
    // A coarse kernel's instant holds many ticks, and the last command may end within it.
    if (const sc_core::sc_time end = clock_.ceiling(now_);
        !error_ && end > sc_core::sc_time_stamp()) {
        sc_core::wait(end - sc_core::sc_time_stamp());
    }
}

void Sequencer::wake() {
    if (due_.empty()) {
        return;
    }
    const sc_core::sc_time& instant = simcontext()->time_stamp();
    awake_ = true;
    try {
        const Ticks horizon = clock_.last_tick_of(instant);
        while (!due_.empty() && due_.top().time <= horizon) {
            Command& command = *due_.top().command;
            now_ = due_.top().time;
            due_.pop();
            advance(command);
        }
        if (due_.empty()) {
            idle_.notify(sc_core::SC_ZERO_TIME);
        } else {
            next_.notify(clock_.floor(due_.top().time) - instant);
        }
    } catch (...) {
        abort(std::current_exception());
    }
    awake_ = false;
}

void Sequencer::advance(Command& command) {
    if (command.next == command.end) {
        command.listener->on_done(command);
        free_.push_back(&command);
        return;
    }
    const Stop& stop = *command.next++;
    command.payload.set_command(stop.access);
    command.envelope.exit = stop.exit;
    const Ticks head = stop.port->carry(command.payload, command.envelope, now_);
    due_.emplace(command.next == command.end ? command.envelope.tail : head, command);
}

}  // namespace crosstile
