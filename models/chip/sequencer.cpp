#include "models/chip/sequencer.h"

#include <utility>

namespace crosstile {

Sequencer::Sequencer(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_METHOD(wake);
    sensitive << next_;
}

Command& Sequencer::allocate() {
    if (free_.empty()) {
        const std::size_t number = commands_.size();
        commands_.emplace_back().number = number;
        return commands_.back();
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
    command.envelope.awaiter = this;
    due_.push(start, command);
    if (watcher_ != nullptr) {
        watcher_->on_issue(command);
    }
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
    deferred_.clear();
    free_.clear();
    for (Command& command : commands_) {
        now_ = std::max(now_, command.envelope.tail);
        free_.push_back(&command);
    }
    next_.cancel();
    announce_idle();
}

void Sequencer::announce_idle() {
    idle_.notify(sc_core::SC_ZERO_TIME);
    if (pauses_kernel_) {
        sc_core::sc_pause();
    }
}

LateAnswer Sequencer::defer() {
    deferred_.emplace(++tickets_, Deferred{std::exchange(advancing_, nullptr), now_});
    return {*this, tickets_};
}

bool Sequencer::awaits(std::uint64_t ticket) const { return deferred_.contains(ticket); }

void Sequencer::resume(std::uint64_t ticket, Ticks time) {
    Command& command = *deferred_.extract(ticket).mapped().command;
    time = std::max(time, now_);
    command.envelope.tail = std::max(command.envelope.tail, time);
    due_.push(command.next == command.end ? command.envelope.tail : time, command);
    next_.notify(sc_core::SC_ZERO_TIME);
}

Ticks Sequencer::now() const {
    return awake_ ? now_ : std::max(now_, clock_.ticks(simcontext()->time_stamp()));
}

void Sequencer::wait_until_idle() {
    while (!is_idle()) {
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
        for (int ahead = 0;
             !due_.empty() && (due_.next_time() <= horizon || ahead++ < most_ahead_);) {
            now_ = due_.next_time();
            Command& command = due_.pop();
            look_ahead();
            advance(command);
        }
        if (is_idle()) {
            announce_idle();
        } else if (!due_.empty()) {
            next_.notify(clock_.floor(due_.next_time()) - instant);
        }
    } catch (...) {
        abort(std::current_exception());
    }
    awake_ = false;
}

// A large machine does not fit in the processor's cache. Each step here reads what the one above it
// fetched a command earlier.
inline void Sequencer::look_ahead() const {
    const auto stop_of = [](const Command* command) {
        return command == nullptr || command->next == command->end ? nullptr : command->next;
    };
    if (const Command* command = due_.peek(3)) {
        command->prefetch();
    }
    if (const Command* command = due_.peek(2)) {
        prefetch(command->next);
        if (watcher_ != nullptr) {
            watcher_->expect(*command);
        }
    }
    if (const Stop* stop = stop_of(due_.peek(1))) {
        prefetch(stop->port);
        prefetch(stop->domain);
    }
    if (const Stop* stop = stop_of(due_.peek(0))) {
        stop->port->prefetch_target();
    }
}

void Sequencer::advance(Command& command) {
    if (watcher_ != nullptr) {
        watcher_->on_move(command, now_);
    }
    if (command.next == command.end) {
        command.listener->on_done(command);
        free_.push_back(&command);
        return;
    }
    const Stop& stop = *command.next;
    if (stop.domain != nullptr && stop.domain->awake_at > now_) {
        due_.push(stop.domain->awake_at, command);
        return;
    }
    ++command.next;
    command.payload.set_command(stop.access);
    command.envelope.exit = stop.exit;
    advancing_ = &command;
    const Ticks head = stop.port->carry(command.payload, command.envelope, now_);
    if (advancing_ == nullptr) {
        return;
    }
    const Ticks due = command.next == command.end ? command.envelope.tail : head;
    if (due < now_) {
        throw std::logic_error("a unit passed a request on before it had arrived");
    }
    due_.push(due, command);
}

}  // namespace crosstile
