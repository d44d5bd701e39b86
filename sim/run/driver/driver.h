#pragma once

#include <functional>
#include <memory>

#include "sim/run/driver/burst.h"
#include "sim/trace/wait.h"

namespace crosstile {

/// Streams a program through the machine. A burst starts when its inputs exist and there is room
/// for its outputs. Make it during elaboration.
class Driver : private BurstListener {
public:
    /// All of these must outlive it.
    Driver(const Target& target, const Program& program, const ActivitySources& sources,
           Machine& machine);

    using WaitListener = std::function<void(const Wait& wait)>;

    /// Issues the first bursts. The rest follow as the kernel runs. Finding out why actors wait is
    /// slow, so it is done only for a listener.
    void start(Job job, WaitListener on_wait_end = nullptr);
    [[nodiscard]] bool is_done() const { return steps_done_ == job_.steps; }
    /// Throws if the kernel went idle with work left, and names who waits for what.
    void check_finished() const;

    /// Later jobs are small likenesses of steps of this batch: they take its bursts, and a buffer
    /// that holds a step has no more room to spare than it would then. With none, they are their
    /// own.
    void stand_in_for(std::optional<std::int64_t> batch) { stands_in_for_ = batch; }
    /// Later jobs of a language model take bursts of at least so many tokens, where there is room.
    void lengthen_bursts(std::int64_t tokens) { least_burst_ = tokens; }
    /// The firings of the actor's longest burst in a step of this batch, unless it is lengthened.
    [[nodiscard]] std::int64_t burst_limit(ActorId id, std::int64_t batch) const;
    /// Roughly how many a step would issue.
    [[nodiscard]] double commands_in_step(std::int64_t batch) const;
    /// Starts the lanes' counts of their firings anew, by which bulk work is shared between them.
    void forget_firings();
    /// The steps of the job that any actor has begun.
    [[nodiscard]] std::int64_t steps_begun() const;
    /// Ends the job early. `steps` must be at least steps_begun().
    void stop_after(std::int64_t steps) { job_.steps = steps; }
    /// By actor: how far it is through the job, in steps.
    [[nodiscard]] std::vector<double> progress() const;
    [[nodiscard]] const Target& target() const { return target_; }
    [[nodiscard]] const Program& program() const { return program_; }
    [[nodiscard]] const std::vector<Lane>& lanes(ActorId id) const { return actors_[id].lanes; }
    /// Those that the actor holds while it is within a step.
    [[nodiscard]] const std::vector<PowerDomain*>& domains(ActorId id) const {
        return actors_[id].domains;
    }

private:
    /// The actors of one layer and phase, which wait as one.
    struct Crew {
        std::vector<ActorId> actors;
        std::optional<Wait> wait;
    };
    enum class Folding : std::uint8_t { changeover_due, changing, firing };
    struct ActorState {
        std::vector<Lane> lanes;  ///< Those of its plans, and then those of its changeovers.
        std::deque<Burst*> bursts;
        std::vector<ActorId> dependants;  ///< Those with a barrier on it.
        std::int64_t depth = 1;           ///< Of the pipeline that it is part of.
        std::int64_t per_step = 1;
        std::int64_t longest = 1;  ///< Of its bursts.
        std::int64_t started = 0;
        std::int64_t step = 0;  ///< Of the next firing, and its position in that step.
        std::int64_t position = 0;
        std::int64_t done = 0;
        std::int64_t steps_done = 0;
        bool is_awake = false;
        std::vector<PowerDomain*> domains;
        std::int64_t open_steps = 0;
        std::vector<std::int64_t> gated_steps;  ///< Which those are, if it has a gate.
        std::size_t crew = 0;
        std::int64_t fold = 0;      ///< Of an actor with folds: the one that is next or under way.
        std::int64_t turn_end = 0;  ///< The position at which that fold ends.
        Folding folding = Folding::changeover_due;
    };
    struct StreamState {
        std::int64_t written = 0;
        std::int64_t released = 0;
        std::int64_t capacity = 0;
    };

    void on_finished(Burst& burst) override;
    void retire(ActorId id, Burst& burst);
    void release(StreamId id);
    void finish_step(ActorId id);
    void change_open_steps(ActorId id, std::int64_t more);
    void wake(ActorId id);
    void serve_awake();
    bool try_start(ActorId id);
    bool try_start_folded(ActorId id);
    /// Starts as many as are ready, up to `most`, and returns their count.
    std::int64_t try_fire(ActorId id, Lane& lane, std::int64_t most);
    Burst& new_burst(ActorId id, Range firings, std::int64_t first);
    /// Starts the burst, or ends it at once if none of its tokens passes the actor's gate.
    void launch(Burst& burst, Lane& lane, FiringValues* values);
    bool try_start_round(ActorId id);
    [[nodiscard]] std::int64_t lengthened_burst(ActorId id) const;
    void open_gated_step(ActorId id, std::int64_t step);
    /// Whether the tokens before these, in their sequences, have been chosen.
    [[nodiscard]] bool has_tokens(const Access& access, std::int64_t firings) const;
    void end_changeover(ActorId id);
    void publish(ActorId id, const Burst& burst);
    [[nodiscard]] bool may_begin_step(ActorId id) const;
    void renew_wait(ActorId id);
    [[nodiscard]] std::optional<std::pair<Wait::Cause, ActorId>> obstacle_of(ActorId id) const;
    [[nodiscard]] const Barrier* closed_barrier(ActorId id) const;
    [[nodiscard]] std::int64_t longest_burst(ActorId id) const;
    [[nodiscard]] std::int64_t ready_firings(ActorId id, std::int64_t wanted) const;
    [[nodiscard]] bool has_input(const Access& access, std::int64_t firings) const;
    [[nodiscard]] bool has_room(const Access& access, std::int64_t firings) const;

    const Target& target_;
    const Program& program_;
    Sequencer& sequencer_;
    PowerController& power_;
    std::vector<Crew> crews_;
    std::vector<ActorId> host_readers_;
    std::vector<ActorId> host_writers_;
    std::vector<ActorState> actors_;
    std::vector<StreamState> streams_;
    std::vector<std::unique_ptr<Burst>> pool_;
    std::vector<Burst*> spare_;
    std::deque<ActorId> awake_;
    bool is_serving_ = false;
    Job job_{.steps = 0};
    std::optional<std::int64_t> stands_in_for_;
    std::int64_t least_burst_ = 1;
    WaitListener on_wait_end_;
    std::int64_t steps_done_ = 0;
    std::deque<std::size_t>
        actors_done_;  ///< For each open step, the actors that have finished it.
    std::int64_t bursts_done_ = 0;
};

}  // namespace crosstile
