#include "sim/run/driver/driver.h"

// An actor with folds goes through a turn's firings once for each. Its units empty before each
// changeover, which replaces the weights.

namespace crosstile {

bool Driver::try_start_folded(ActorId id) {
    ActorState& state = actors_[id];
    const Actor& actor = program_.actors[id];
    if (state.folding == Folding::firing && state.position < state.turn_end) {
        return try_fire(id, state.lanes[static_cast<std::size_t>(state.fold)],
                        state.turn_end - state.position) > 0;
    }
    if (!state.bursts.empty()) {
        return false;
    }
    if (state.folding == Folding::firing) {
        ++state.fold;
    } else if (state.position == 0) {
        if (!may_begin_step(id)) {
            return false;
        }
        if (actor.gate.is_open()) {
            change_open_steps(id, 1);
        }
    }
    state.folding = Folding::changing;
    Lane& lane = state.lanes[static_cast<std::size_t>(actor.folds + state.fold)];
    const std::int64_t turns =
        (state.started - (state.fold > 0 ? 1 : 0)) / actor.firings_per_turn(job_.batch);
    Burst& burst = new_burst(id, {turns, turns + 1}, 0);
    burst.is_changeover = true;
    launch(burst, lane, nullptr);
    return true;
}

void Driver::end_changeover(ActorId id) {
    ActorState& state = actors_[id];
    const Actor& actor = program_.actors[id];
    const std::int64_t turn = actor.firings_per_turn(job_.batch);
    if (state.fold == 0) {
        state.turn_end = state.position + turn;
    } else if (state.fold < actor.folds) {
        state.position -= turn;
        state.started -= turn;
    }
    if (state.fold < actor.folds) {
        state.folding = Folding::firing;
        return;
    }
    state.fold = 0;
    state.folding = Folding::changeover_due;
    if (state.position == state.per_step) {
        state.position = 0;
        ++state.step;
        finish_step(id);
    }
}

}  // namespace crosstile
