#include <algorithm>

#include "sim/run/driver/driver.h"

namespace crosstile {

std::optional<std::pair<Wait::Cause, ActorId>> Driver::obstacle_of(ActorId id) const {
    const ActorState& state = actors_[id];
    if (!state.bursts.empty() || state.step >= job_.steps) {
        return std::nullopt;
    }
    if (const Barrier* barrier = closed_barrier(id)) {
        return std::pair{Wait::Cause::barrier, barrier->actor};
    }
    for (const Access& access : program_.actors[id].reads) {
        if (const auto writer = program_.streams[access.stream].writer;
            writer && !has_input(access, state.started + 1)) {
            return std::pair{Wait::Cause::input, *writer};
        }
    }
    for (const Access& access : program_.actors[id].writes) {
        const auto& readers = program_.streams[access.stream].readers;
        if (readers.empty() || has_room(access, state.started + 1)) {
            continue;
        }
        const auto passed = [&](const Stream::Reader& reader) {
            return program_.actors[reader.actor].reads[reader.access].reach.passed(
                actors_[reader.actor].done);
        };
        const auto slowest = std::min_element(
            readers.begin(), readers.end(), [&](const Stream::Reader& a, const Stream::Reader& b) {
                return passed(a) < passed(b);
            });
        return std::pair{Wait::Cause::room, slowest->actor};
    }
    return std::nullopt;
}

void Driver::renew_wait(ActorId id) {
    if (const auto ended = std::exchange(actors_[id].wait, std::nullopt)) {
        on_wait_end_(*ended);
    }
    if (const auto obstacle = obstacle_of(id)) {
        const Actor& own = program_.actors[id];
        const Actor& other = program_.actors[obstacle->second];
        actors_[id].wait = {static_cast<std::uint32_t>(target_.graph.nodes[own.node].layer),
                            own.phase(),
                            obstacle->first,
                            static_cast<std::uint32_t>(target_.graph.nodes[other.node].layer),
                            other.phase(),
                            sequencer_.now()};
    }
}

}  // namespace crosstile
