#include "sim/compile/windows.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/compile/shards.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// A core takes a longer vector in pieces.
constexpr std::int64_t longest_piece = 4096;

struct Claim {
    ActorId actor;
    std::int64_t bytes;  ///< For one firing in flight.
};

std::map<std::int64_t, std::vector<Claim>> claims_by_cluster(const Target& target,
                                                             const Program& program) {
    std::map<std::int64_t, std::vector<Claim>> claims;
    for (ActorId id = 0; id < program.actors.size(); ++id) {
        const Actor& actor = program.actors[id];
        if (actor.fires_once()) {
            continue;
        }
        const MappedMatrix* matrix = target.tiles_of(actor);
        std::int64_t words = 0;
        for (const Access& access : actor.writes) {
            words += access.reach.is_held() ? 0 : access.reach.words_per_firing();
        }
        for (const Access& access : actor.reads) {
            words += access.reach.is_held() || (matrix != nullptr && !actor.is_sequential)
                         ? 0
                         : access.reach.words_per_firing();
        }
        const Claim at_home{id, bytes_of(std::min(words, longest_piece), target.spec)};
        if (matrix == nullptr) {
            claims[target.mapping.home[actor.node]].push_back(at_home);
            continue;
        }
        for (std::int64_t replica = 0; replica < matrix->replicas; ++replica) {
            claims[target.mapping.home_of(*matrix, replica)].push_back(at_home);
            for (const Shard& shard : shards_of(target.mapping, *matrix, replica)) {
                claims[shard.cluster].push_back(
                    {id, bytes_of(shard.inputs + shard.outputs, target.spec)});
            }
        }
    }
    return claims;
}

std::int64_t claimed_bytes(const std::vector<Claim>& claims, const Program& program,
                           std::int64_t most) {
    std::int64_t bytes = 0;
    for (const Claim& claim : claims) {
        bytes += claim.bytes * std::min(most, program.actors[claim.actor].window);
    }
    return bytes;
}

[[noreturn]] void refuse_local_size(const Target& target, const Program& program,
                                    std::int64_t cluster, const std::vector<Claim>& claims) {
    std::vector<std::string> layers;
    for (const Claim& claim : claims) {
        const std::string name = in_quotes(target.layer_of(program.actors[claim.actor]).name);
        if (layers.size() < 8 && std::count(layers.begin(), layers.end(), name) == 0) {
            layers.push_back(name);
        }
    }
    throw InputError(
        target.config.origin_of("buffer.local_size"),
        fmt::format(
            "buffer.local_size: the local buffer of cluster {} is too small to make progress: it "
            "needs at least {} bytes for one vector of each of its layers ({}), but has {}",
            cluster, claimed_bytes(claims, program, 1), joined(layers),
            target.spec.local_buffer.bytes));
}

}  // namespace

std::map<std::int64_t, std::int64_t> choose_windows(const Target& target, Program& program,
                                                    bool is_frugal) {
    const std::int64_t most = is_frugal ? 1 : target.config.mapping.vectors_in_flight;
    for (Actor& actor : program.actors) {
        actor.window_room.clear();
        // Only the steps of inference overlap.
        const std::int64_t useful =
            program.task == Task::training ? actor.firings_per_step(program.batch) : most;
        actor.window = actor.is_sequential || actor.fires_once() ? 1 : std::min(most, useful);
    }
    const auto claims = claims_by_cluster(target, program);
    const auto fullest =
        std::max_element(claims.begin(), claims.end(), [&](const auto& a, const auto& b) {
            return claimed_bytes(a.second, program, 1) < claimed_bytes(b.second, program, 1);
        });
    if (fullest != claims.end() &&
        claimed_bytes(fullest->second, program, 1) > target.spec.local_buffer.bytes) {
        refuse_local_size(target, program, fullest->first, fullest->second);
    }
    // Half of a buffer is left for the streams.
    for (const auto& [cluster, own] : claims) {
        std::int64_t window = most;
        while (window > 1 &&
               claimed_bytes(own, program, window) > target.spec.local_buffer.bytes / 2) {
            window -= std::max<std::int64_t>(window / 16, 1);
        }
        for (const Claim& claim : own) {
            program.actors[claim.actor].window =
                std::min(program.actors[claim.actor].window, window);
        }
    }
    std::map<std::int64_t, std::int64_t> bytes;
    for (const auto& [cluster, own] : claims) {
        bytes[cluster] = claimed_bytes(own, program, most);
        for (const Claim& claim : own) {
            Actor& actor = program.actors[claim.actor];
            actor.window_room.push_back({.place = {Place::Kind::local_buffer, cluster},
                                         .bytes = claim.bytes * actor.window});
        }
    }
    return bytes;
}

}  // namespace crosstile
