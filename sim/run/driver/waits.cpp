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
    Crew& crew = crews_[actors_[id].crew];
    if (const auto ended = std::exchange(crew.wait, std::nullopt)) {
        on_wait_end_(*ended);
    }
    if (std::ranges::any_of(crew.actors,
                            [this](ActorId each) { return !actors_[each].bursts.empty(); })) {
        return;
    }
    for (const ActorId each : crew.actors) {
        // What waits for a mate only passes on the reason for which that one waits.
        const auto obstacle = obstacle_of(each);
        if (!obstacle || actors_[obstacle->second].crew == actors_[each].crew) {
            continue;
        }
        const Actor& own = program_.actors[each];
        const Actor& other = program_.actors[obstacle->second];
        crew.wait = {static_cast<std::uint32_t>(target_.graph.nodes[own.node].layer),
                     own.phase(),
                     obstacle->first,
                     static_cast<std::uint32_t>(target_.graph.nodes[other.node].layer),
                     other.phase(),
                     sequencer_.now()};
        return;
    }
}

}  // namespace crosstile
