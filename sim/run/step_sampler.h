#pragma once

#include <deque>
#include <map>
#include <memory>

#include "sim/trace/account.h"

namespace crosstile {

/// What a step's activity says about its time before it is timed.
struct StepWork {
    std::int64_t transfers = 0;  ///< Only steps with equally many are alike.
    Seconds on_tiles;            ///< Roughly, of its reads and pulse trains.
};

/// Tells a lasting change in the steps' work from their scatter.
class WorkLevel {
public:
    /// Returns whether the latest steps have left the level of those before, and then starts anew.
    bool shifts_with(double work);

private:
    std::deque<double> latest_;
    double count_ = 0;  ///< Of the steps before those.
    double sum_ = 0;
    double squares_ = 0;
};

/// Chooses the steps of a job that go through the machine. Each of the others takes the times of a
/// recent timed step with like work. It keeps nothing from one job to the next, so a run that is
/// resumed chooses as the whole run would.
class StepSampler {
public:
    /// A shorter job would be over before anything is known of its steps.
    static constexpr std::int64_t least_steps = 32;

    explicit StepSampler(std::int64_t steps) : steps_(steps) {}

    /// Call it for each step in turn. The machine has begun `begun` steps, and must get as many.
    /// Returns whether this one is timed.
    bool choose(const StepWork& work, std::int64_t begun);
    /// Call it when a timed step ends, with the account as it stands then.
    void observe(Seconds now, const Account& account);
    /// Adds the times of the untimed steps, their number and their variance.
    void finish(Account& account);

    [[nodiscard]] std::int64_t untimed_steps() const { return untimed_; }

private:
    /// A timed step, between the end of the one before it and its own.
    struct Sample {
        Seconds on_tiles;
        std::shared_ptr<const Account> before;
        std::shared_ptr<const Account> after;
        std::int64_t copies = 0;  ///< The untimed steps that take its times.

        [[nodiscard]] Seconds time() const { return after->elapsed - before->elapsed; }
    };
    /// The steps with one number of transfers.
    struct Stratum {
        std::deque<Sample> recent;
        std::int64_t gap = 0;  ///< Untimed steps since the last timed one.
        /// Each sample is compared with the one whose times it would have taken.
        std::int64_t comparisons = 0;
        double squared_errors = 0;
        double squared_copies = 0;

        [[nodiscard]] double variance() const;
        /// Of those with fewer than `most_copies`; null if there is none.
        Sample* nearest(Seconds on_tiles, std::int64_t most_copies);
    };

    [[nodiscard]] bool is_warm() const;
    [[nodiscard]] std::int64_t longest_gap(const Stratum& stratum) const;
    bool pass_over(const StepWork& work);
    void retire_oldest(Stratum& stratum);
    void retire_all();
    void follow_backlog(const StepWork& work, std::int64_t in_flight);

    std::int64_t steps_;
    std::int64_t untimed_ = 0;
    std::int64_t done_ = 0;  ///< Timed steps that have ended.
    /// The other timed ones, and whether each is of the same stratum as the one before it.
    std::deque<std::pair<StepWork, bool>> under_way_;
    std::int64_t last_transfers_ = 0;
    WorkLevel level_;
    std::int64_t shifted_at_ = 0;       ///< `done_` when the level last changed.
    std::int64_t least_in_flight_ = 0;  ///< Steps in the machine at once, since then.
    std::int64_t most_in_flight_ = 0;
    std::int64_t filled_at_ = 0;  ///< `done_` when either of these last moved.
    std::shared_ptr<const Account> last_;
    std::map<std::int64_t, Stratum> strata_;
    Seconds sampled_time_;
    std::int64_t samples_ = 0;
    Seconds owed_;         ///< The untimed steps' time on tiles, less that of their samples.
    Account copied_;       ///< The times that retired samples have given.
    double variance_ = 0;  ///< Of those times, from strata that are gone.
};

}  // namespace crosstile
