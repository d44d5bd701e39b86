#pragma once

#include "sim/run/driver/activity_sums.h"
#include "sim/run/driver/driver.h"

namespace crosstile {

/// The work of any number of steps, as a few commands for each action of each plan. They
/// give the counts, bytes and energies that the bursts would, but no meaningful time.
class BulkWork : private CommandListener {
public:
    /// The driver must have run a step: lanes share the work as they have so far.
    explicit BulkWork(const Driver& driver);

    /// Adds these steps of a job, counted from the job's start. The driver's sources must be
    /// AssumedActivity, and move on by as much.
    void add(std::int64_t first_step_of_job, Range steps, std::int64_t batch);
    /// Adds the whole job of a language model, and notes its cache's traffic there.
    void add(TokenWork& tokens);
    /// In place of add(), for steps whose activity was measured: by actor, then by block.
    void add_measured(Range steps, std::int64_t batch,
                      const std::vector<std::vector<ActivitySums>>& activity);
    /// It must then outlive the kernel's run.
    void issue(Sequencer& sequencer);

private:
    struct LaneWork {
        const Lane* lane;
        Tag tag;
        double share_before;  ///< Of the actor's firings: those of the replicas before this one.
        double share_after;
        std::vector<std::int64_t> amounts;  ///< By action of the plan.
        std::vector<BulkActivity> blocks;   ///< Those of the plan.
        bool is_changeover = false;

        [[nodiscard]] std::int64_t per_step(std::int64_t batch) const;
        [[nodiscard]] const BulkActivity& activity_of(const Action& action) const {
            return blocks[action.block - static_cast<std::size_t>(lane->plan->blocks.begin)];
        }
        /// This lane's part of the firings of these steps.
        [[nodiscard]] Range firings_in(Range steps, std::int64_t batch) const;
    };

    /// One vector's activity, which a tile is charged for `repeats` times.
    struct Script : ActivitySource {
        std::vector<ReadActivity> reads;
        UpdateActivity updates;
        UpdateActivity handed;
        std::int64_t repeats = 1;

        void set_vectors_per_step(std::int64_t /*vectors*/) override {}
        void read(ReadDirection /*direction*/, const BurstPosition& /*burst*/,
                  Vectors<const float> /*inputs*/, Vectors<float> /*outputs*/,
                  std::vector<ReadActivity>& activity) override {
            activity = reads;
        }
        void update(const BurstPosition& /*burst*/, Vectors<const float> /*x*/,
                    Vectors<const float> /*d*/, double /*learning_rate*/,
                    UpdateActivity& activity) override {
            activity = updates;
        }
        void end_step(std::int64_t /*step*/, UpdateActivity& /*activity*/) override {}
    };

    static void add_amounts(LaneWork& work, Range steps, std::int64_t batch);
    static void add_activity(LaneWork& work, Range steps, std::int64_t firings, std::int64_t batch);
    static std::vector<Script> read_scripts(const BulkActivity& bulk, std::int64_t reads_each);
    static std::vector<Script> update_scripts(const BulkActivity& bulk, std::int64_t reads_each);
    static void add_clipped(std::vector<Script>& scripts, std::int64_t clipped);
    static void add_sums(std::vector<Script>& scripts, const BulkActivity& bulk);
    static std::vector<Script> scripts_for(const Action& action, const BulkActivity& bulk,
                                           std::int64_t firings,
                                           const OptimizerParameters& optimizer);
    void issue_to_tile(Sequencer& sequencer, const LaneWork& work, const Lane::Post& post,
                       std::int64_t firings);
    std::int64_t sum_over_rounds(const Amount& amount, const CacheShape& shape);
    void issue_to_cache_tile(Sequencer& sequencer, const LaneWork& work, const Lane::Post& post);
    void on_done(Command& /*command*/) override {}

    const Target& target_;
    std::vector<LaneWork> lanes_;
    std::deque<Script> scripts_;
    std::deque<Path> stops_;
    /// How many rounds have each range of positions.
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> rounds_;
    std::map<std::tuple<Amount::Of, double, Stripe, std::int64_t>, std::int64_t> sums_;
};

}  // namespace crosstile
