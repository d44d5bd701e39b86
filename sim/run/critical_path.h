#pragma once

#include <vector>

#include "models/chip/sequencer.h"
#include "sim/trace/delay.h"

namespace crosstile {

/// Finds what the chain of events that ends a job has spent its time on. Each command carries the
/// sums of the chain that led to it: that of the command whose end issued it, or, where it had to
/// queue, that of the one ahead of it at the unit.
class CriticalPath : public CommandWatcher {
public:
    explicit CriticalPath(std::int64_t core_lanes) : core_lanes_(core_lanes) {}

    /// Starts a job.
    void restart(Ticks now);
    void book(const Booking& booking, ResourceKind kind);
    /// Of the chain that ends at the last command that moved.
    [[nodiscard]] const Delays& delays() const { return moving_->delays; }

private:
    struct Chain {
        Delays delays;
        Ticks time = 0;
        Ticks longest_transfer =
            0;  ///< On its way so far, which is the one that its tail waits for.
        Delay slowest_port = Delay::waking;
    };

    void on_issue(const Command& command) override;
    void on_move(const Command& command, Ticks now) override;
    void expect(const Command& command) const override;
    static void add_tile_time(const Booking& booking, const Chain& unit, Delays& delays);

    std::int64_t core_lanes_;
    Chain start_;
    std::vector<Chain> by_command_;
    std::vector<Chain> by_resource_;  ///< Up to when each becomes free.
    Chain* moving_ = &start_;
    const Command* command_ = nullptr;
};

}  // namespace crosstile
