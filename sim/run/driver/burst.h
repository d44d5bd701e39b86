#pragma once

#include <deque>

#include "models/chip/machine.h"
#include "sim/compile/job.h"
#include "sim/run/driver/token_work.h"

namespace crosstile {

class Burst;

class BurstListener {
public:
    virtual ~BurstListener() = default;
    virtual void on_finished(Burst& burst) = 0;
};

/// One plan of an actor: that of a lane, a fold or a changeover. Its bursts pass each action of the
/// plan in order.
struct Lane {
    /// An action on this machine.
    struct Post {
        const Action* action;
        const Route* route;
        const Path* path;
        const ReachTable* reach;  ///< Of its amount's access.
        std::int64_t turns = 0;   ///< Bursts that have passed it.
        std::int64_t early = 0;   ///< Bursts that have ended it, and wait for an older one.
        std::int64_t fired = -1;  ///< Where its last burst ended.
        std::int64_t total = 0;   ///< Of its amount, at that point.
        std::int64_t held = 0;    ///< Of an appended amount: what a later burst will move.
    };

    /// Builds the units that the plan names.
    Lane(const Target& target, const Program& of, ActorId id, const Plan& own,
         const ActivitySources& all_sources, Machine& machine);

    ActorId actor_id;
    const Program* program;
    const Actor* actor;
    const Plan* plan;
    const MappedMatrix* matrix;                   ///< Null without tiles.
    const std::vector<ActivitySource*>* sources;  ///< By block.
    bool gives_addresses;
    std::vector<Post> posts;
    std::deque<Burst*> bursts;
    std::int64_t started = 0;
    std::int64_t fired = 0;      ///< Firings, since the driver last forgot them.
    std::int64_t in_flight = 0;  ///< Firings.
};

/// Firings on their way through the machine.
class Burst : public Firings, private CommandListener {
public:
    Burst(Sequencer& sequencer, BurstListener& listener)
        : sequencer_(sequencer), listener_(listener) {}

    void start(Lane& on, FiringValues* values);

    Lane* lane = nullptr;
    Tag tag;
    bool is_finished = false;
    bool is_changeover = false;
    TokenWork* tokens = nullptr;
    /// Its firings, counted among those that have work. `position` counts those too.
    Range work;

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
    [[nodiscard]] std::int64_t measure(Lane::Post& post) const;
    [[nodiscard]] std::int64_t measure_round(Lane::Post& post) const;
    void address(const Lane::Post& post, Envelope& envelope) const;
    [[nodiscard]] TileJob tile_job(const Action& action);

    Sequencer& sequencer_;
    BurstListener& listener_;
    FiringValues* values_ = nullptr;
    std::int64_t turn_ = 0;
    std::size_t actions_left_ = 0;
    std::vector<Progress> progress_;
    std::vector<Call> calls_;
    std::vector<UpdateActivity> activity_;  ///< By block.
};

}  // namespace crosstile
