#include <algorithm>

#include "sim/run/driver/driver.h"

// What the driver does only for a language model.

namespace crosstile {

void Driver::launch(Burst& burst, Lane& lane, FiringValues* values) {
    const Actor& actor = *lane.actor;
    if (!actor.gate.is_open()) {
        const TokenWork::Active active =
            actor.fires_once() || burst.is_changeover
                ? job_.tokens->active_steps(actor.gate, burst.firings)
                : job_.tokens->active(actor.gate, burst.firings, actor.firings);
        burst.work = active.firings;
        burst.position.first = active.first_in_step;
        burst.position.count = active.firings.size();
        if (burst.work.size() == 0) {
            burst.lane = &lane;
            on_finished(burst);
            return;
        }
        open_gated_step(lane.actor_id, burst.position.step - job_.first_step);
    }
    burst.start(lane, values);
}

// The units of an expert sleep until a token comes.
void Driver::open_gated_step(ActorId id, std::int64_t step) {
    if (std::vector<std::int64_t>& steps = actors_[id].gated_steps;
        steps.empty() || steps.back() != step) {
        steps.push_back(step);
        change_open_steps(id, 1);
    }
}

// A round is the hardware's unit of work, so no simulation key shortens it. On tiles, one round's
// keys must not displace another's.
bool Driver::try_start_round(ActorId id) {
    ActorState& state = actors_[id];
    const std::int64_t tokens = job_.tokens->round_of(state.started).positions.size();
    Lane& lane = state.lanes[0];
    const bool is_on_tiles = !program_.actors[id].cache.value().loads.empty();
    return !(is_on_tiles && lane.in_flight > 0) && ready_firings(id, tokens) == tokens &&
           try_fire(id, lane, tokens) > 0;
}

// It ends with a round where it can, since an attention waits for whole rounds.
std::int64_t Driver::lengthened_burst(ActorId id) const {
    const ActorState& state = actors_[id];
    const Actor& actor = program_.actors[id];
    if (actor.fires_once()) {
        return 1;
    }
    const std::int64_t end = std::min(
        state.position + std::min(least_burst_ * actor.firings, actor.window), state.per_step);
    const std::int64_t aligned = job_.tokens->last_boundary(end / actor.firings) * actor.firings;
    return (aligned > state.position ? aligned : end) - state.position;
}

bool Driver::has_tokens(const Access& access, std::int64_t firings) const {
    const std::int64_t samples =
        ceil_div(access.reach.needed(firings), program_.streams[access.stream].vectors);
    return std::ranges::all_of(host_writers_, [&](ActorId writer) {
        return samples - job_.batch <= actors_[writer].done / program_.actors[writer].firings;
    });
}

}  // namespace crosstile
