#pragma once

#include "sim/values/program_values.h"

namespace crosstile {

/// What the tiles did for some samples of one step.
struct ActivityLog {
    struct OfBlock {
        std::vector<ReadActivity> reads;
        UpdateActivity updates;
    };

    std::int64_t step = 0;
    Range samples;                             ///< Within the step.
    std::vector<std::vector<OfBlock>> actors;  ///< Empty for an actor without tiles.
    std::int64_t unread = 0;                   ///< Firings times blocks.
};

/// Computes a job's values an actor at a time. Values do not depend on timing, so these are the
/// ones that the bursts would give; but bursts are short, and kernels are quick on long runs.
class ValuesAhead {
public:
    /// It calls the job's `on_step_done`.
    ValuesAhead(const Target& target, ProgramValues& values, NetworkState& state, Job job);

    [[nodiscard]] bool is_done() const { return step_ == job_.steps; }
    /// The next samples: a whole step in training, and as many as suit the cache in inference.
    ActivityLog advance();
    /// All that are left.
    void finish();

    [[nodiscard]] std::int64_t samples_at_once() const { return samples_at_once_; }

private:
    using BlockLogs = std::vector<ActivityLog::OfBlock>;

    void run_actor(const Actor& actor, Range samples, BlockLogs& logs);
    void run_gated(const Actor& actor, Range samples, BlockLogs& logs);
    void run_narrow_updates(Range samples, ActivityLog& log);
    void run_piece(const Actor& actor, Range firings, std::int64_t before, BlockLogs& logs);
    void use_tiles(Firings& piece, std::int64_t before, BlockLogs& logs);
    void record(const Actor& actor, const BlockLogs& logs);
    [[nodiscard]] std::int64_t piece_length(const Actor& actor, std::int64_t firings) const;
    bool may_share(const Actor& actor);

    const Target& target_;
    ProgramValues& values_;
    const Program& program_;
    NetworkState& state_;
    Job job_;
    std::int64_t samples_at_once_;
    std::vector<std::vector<StreamId>> last_used_by_;  ///< By actor.
    std::vector<ActorId> narrow_updates_;
    bool is_off_chip_;  ///< Hardware-aware training.
    std::int64_t step_ = 0;
    std::int64_t sample_ = 0;  ///< Within the step.
};

}  // namespace crosstile
