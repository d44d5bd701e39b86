#include "sim/compile/turns.h"

#include <algorithm>

namespace crosstile {

std::optional<ActorId> Turns::loader_of(const std::vector<std::int64_t>& places,
                                        std::size_t matrix) const {
    const bool is_there = std::ranges::all_of(places, [&](std::int64_t place) {
        const auto turn = turns_.find(place);
        return turn != turns_.end() && turn->second.matrix == matrix;
    });
    return is_there ? std::optional(turns_.at(places[0]).taker) : std::nullopt;
}

void Turns::take(const std::vector<std::int64_t>& places, Actor& actor, ActorId id,
                 std::optional<std::size_t> matrix) {
    std::set<ActorId> earlier;
    for (const std::int64_t place : places) {
        Turn& turn = turns_.try_emplace(place, Turn{id}).first->second;
        earlier.insert(turn.users.begin(), turn.users.end());
        turn = {turn.first_taker, id, matrix};
    }
    for (const ActorId user : earlier) {
        actor.barriers.push_back({user});
    }
}

void Turns::join(const std::vector<std::int64_t>& places, ActorId id) {
    for (const std::int64_t place : places) {
        turns_.at(place).users.push_back(id);
    }
}

void Turns::close(Program& program) const {
    std::set<std::pair<ActorId, ActorId>> waits;
    for (const auto& [place, turn] : turns_) {
        for (const ActorId user : turn.users) {
            waits.emplace(turn.first_taker, user);
        }
    }
    for (const auto& [first, last] : waits) {
        program.actors[first].barriers.push_back({last, 1});
    }
}

}  // namespace crosstile
