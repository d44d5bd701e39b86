#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <map>

#include "models/chip/command_queue.h"

namespace crosstile {

/// Sees each command as it is issued, and just before it goes to its next unit or ends.
class CommandWatcher {
public:
    virtual ~CommandWatcher() = default;
    virtual void on_issue(const Command& command) = 0;
    virtual void on_move(const Command& command, Ticks now) = 0;
    /// A hint that the command is about to move.
    virtual void expect(const Command& /*command*/) const {}
};

/// Carries commands from unit to unit. It gathers the requests of one instant and sends them in
/// the order of their tags, so no result depends on the kernel's order of processes.
class Sequencer : public sc_core::sc_module, private Awaiter {
public:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates the macro
    SC_HAS_PROCESS(Sequencer);
#endif
    explicit Sequencer(const sc_core::sc_module_name& name);

    /// A command from the pool. It goes back when its listener has been told.
    Command& allocate();
    /// Starts a command now. The path must outlive it.
    void issue(Command& command, const Path& path, CommandListener& listener);

    /// Throws what a unit or a listener threw; the kernel would have lost its type. After such an
    /// error the sequencer drops its work.
    void rethrow_error();
    /// Drops all work as an error would. What the units have accepted still takes its time, and
    /// the next command starts after it.
    void abort(std::exception_ptr error);

    /// When a command that is issued now starts.
    [[nodiscard]] Ticks now() const;
    /// No booking that is still to come arrives before this.
    [[nodiscard]] Ticks horizon() const {
        return deferred_.empty() ? now() : deferred_.begin()->second.since;
    }
    /// When a command last moved. The kernel may have gone on since.
    [[nodiscard]] Ticks last_active() const { return now_; }
    [[nodiscard]] bool is_idle() const { return due_.empty() && deferred_.empty(); }
    /// Suspends the calling SC_THREAD until every command has ended.
    void wait_until_idle();
    /// Lets it serve many instants before the kernel's clock follows, which is quicker. Only for a
    /// machine whose events nobody compares with the kernel's time.
    void run_ahead_of_kernel() { most_ahead_ = 64; }
    /// Null for none.
    void set_watcher(CommandWatcher* watcher) { watcher_ = watcher; }
    /// Makes sc_start() return when every command has ended. A simulation that holds other modules,
    /// such as a DRAM that refreshes, may never run out of events.
    void pause_kernel_when_idle() { pauses_kernel_ = true; }

private:
    struct Deferred {
        Command* command;
        Ticks since;
    };

    LateAnswer defer() override;
    [[nodiscard]] bool awaits(std::uint64_t ticket) const override;
    void resume(std::uint64_t ticket, Ticks time) override;
    void fail(std::exception_ptr error) override { abort(std::move(error)); }

    void announce_idle();
    void wake();
    void look_ahead() const;
    void advance(Command& command);

    std::deque<Command> commands_;
    std::vector<Command*> free_;
    CommandQueue due_;
    std::map<std::uint64_t, Deferred> deferred_;  ///< By ticket, and so by time.
    std::uint64_t tickets_ = 0;
    Command* advancing_ = nullptr;  ///< Null once its unit has deferred it.
    CommandWatcher* watcher_ = nullptr;
    bool pauses_kernel_ = false;
    int most_ahead_ = 0;  ///< Moves of commands.
    KernelClock clock_;
    Ticks now_ = 0;
    sc_core::sc_event next_;
    sc_core::sc_event idle_;
    bool awake_ = false;
    std::exception_ptr error_;
};

}  // namespace crosstile
