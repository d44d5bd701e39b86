#pragma once

#include <deque>

#include "sim/run/driver/plan.h"

namespace crosstile {

class Burst;

/// Functional mode's side of a burst. In timing mode there is none.
class BurstValues {
public:
    virtual ~BurstValues() = default;

    /// Its inputs exist, and there is room for its outputs.
    virtual void begin(Burst& burst) = 0;
    /// Points a tile's job at its vectors.
    virtual void bind(Burst& burst, std::size_t block, TileJob& job) = 0;
    /// The home core's job.
    virtual void finish(Burst& burst) = 0;
    /// No actor uses the samples of a stream before `sample` any more.
    virtual void release(StreamId stream, std::int64_t sample) = 0;
    /// The samples of a stream before `sample` are complete.
    virtual void complete(StreamId stream, std::int64_t sample) = 0;
};

class BurstListener {
public:
    virtual ~BurstListener() = default;
    virtual void on_finished(Burst& burst) = 0;
};

/// One replica of an actor. Its bursts pass each action of the plan in order.
struct Lane {
    ActorId actor_id = 0;
    const Actor* actor = nullptr;
    const MappedMatrix* matrix = nullptr;                   ///< Null without tiles.
    const std::vector<ActivitySource*>* sources = nullptr;  ///< By block.
    Plan plan;
    std::vector<std::int64_t> turns;  ///< By action: how many bursts have passed it.
    /// By action: the firings at which its last burst ended, and its amount's total there.
    std::vector<std::pair<std::int64_t, std::int64_t>> totals;
    std::deque<Burst*> bursts;
    std::int64_t started = 0;
    std::int64_t fired = 0;      ///< Firings, in all jobs.
    std::int64_t in_flight = 0;  ///< Firings.
};

/// A run of an actor's firings within one step.
struct Firings {
    const Actor* actor = nullptr;
    const MappedMatrix* matrix = nullptr;  ///< Null without tiles.
    Range firings;                         ///< Counted through the job.
    BurstPosition position;
    double learning_rate = 0.0;
    /// Functional mode's vectors for the matrix, and its results.
    std::vector<float> vectors;
    std::vector<float> gradients;
    std::vector<float> results;
};

/// Firings on their way through the machine.
class Burst : public Firings, private CommandListener {
public:
    Burst(Sequencer& sequencer, BurstListener& listener)
        : sequencer_(sequencer), listener_(listener) {}

    void start(Lane& on, BurstValues* values);

    Lane* lane = nullptr;
    Tag tag;
    bool is_finished = false;

private:
    struct Progress {
        std::int32_t waits_for = 0;
        bool is_done = false;
    };
    /// What a core calls for this burst's values.
    struct Call : Computation {
        Burst* burst = nullptr;
        const Action* action = nullptr;

        void compute() override { burst->compute(*action); }
    };

    void on_done(Command& command) override;
    void issue(std::uint32_t index);
    void mark_done(std::uint32_t index);
    void pass(std::uint32_t index);
    void compute(const Action& action);
    [[nodiscard]] std::int64_t measure(std::uint32_t index) const;
    [[nodiscard]] TileJob tile_job(const Action& action);

    Sequencer& sequencer_;
    BurstListener& listener_;
    BurstValues* values_ = nullptr;
    std::int64_t turn_ = 0;
    std::size_t actions_left_ = 0;
    std::vector<Progress> progress_;
    std::vector<Call> calls_;
    std::vector<UpdateActivity> activity_;  ///< By block.
};

}  // namespace crosstile
