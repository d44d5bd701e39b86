#include "sim/compile/windows.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

/// Of one firing at one of the actor's cores. Tiles take a matrix's vectors themselves.
std::int64_t words_at_core(const Target& target, const Actor& actor) {
    const auto words_of = [&](const Access& access) {
        return access.reach.is_held() ? 0
                                      : ceil_div(access.reach.words_per_firing(),
                                                 std::min(access.slices, actor.parts));
    };
    std::int64_t written = 0;
    std::int64_t read = 0;
    for (const Access& access : actor.writes) {
        written += words_of(access);
    }
    for (const Access& access : actor.reads) {
        read += words_of(access);
    }
    if (target.tiles_of(actor) != nullptr && !actor.is_sequential) {
        read = 0;
    } else if (actor.matrix && target.config.mapping.spreads) {
        // A tiled product keeps a piece of each side, for as many firings as share its weights.
        constexpr std::int64_t side = 256;
        return std::min(read, side) + std::min(written, side);
    }
    return std::min(read + written, longest_piece);
}

/// By cluster, and by level where levels take turns in the buffers.
using Claims = std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Claim>>;

Claims gather_claims(const Target& target, const Program& program) {
    Claims claims;
    for (ActorId id = 0; id < program.actors.size(); ++id) {
        const Actor& actor = program.actors[id];
        if (actor.fires_once()) {
            continue;
        }
        const auto claim = [&](std::int64_t cluster, std::int64_t words) {
            claims[{cluster, program.levels_of(actor).begin}].push_back(
                {id, bytes_of(words, target.spec)});
        };
        const std::int64_t at_core = words_at_core(target, actor);
        const MappedMatrix* matrix = target.tiles_of(actor);
        if (matrix == nullptr) {
            for (const std::int64_t core : actor.cores) {
                claim(core, at_core);
            }
            continue;
        }
        for (std::int64_t replica = 0; replica < matrix->replicas; ++replica) {
            claim(target.mapping.home_of(*matrix, replica), at_core / matrix->folds());
            for (const Shard& shard : shards_of(target.mapping, *matrix, replica)) {
                claim(shard.cluster, shard.inputs + shard.outputs);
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

void choose_windows(const Target& target, Program& program, bool is_frugal) {
    const std::int64_t most = is_frugal ? 1 : target.config.mapping.vectors_in_flight;
    for (Actor& actor : program.actors) {
        actor.window_room.clear();
        // Only the steps of inference overlap.
        const std::int64_t useful =
            program.task == Task::training ? actor.firings_per_step(program.batch) : most;
        actor.window = actor.is_sequential || actor.fires_once() ? 1 : std::min(most, useful);
    }
    const Claims claims = gather_claims(target, program);
    const auto fullest =
        std::max_element(claims.begin(), claims.end(), [&](const auto& a, const auto& b) {
            return claimed_bytes(a.second, program, 1) < claimed_bytes(b.second, program, 1);
        });
    if (fullest != claims.end() &&
        claimed_bytes(fullest->second, program, 1) > target.spec.local_buffer.bytes) {
        refuse_local_size(target, program, fullest->first.first, fullest->second);
    }
    // Half of a buffer is left for the streams.
    for (const auto& [where, own] : claims) {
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
    for (const auto& [where, own] : claims) {
        for (const Claim& claim : own) {
            Actor& actor = program.actors[claim.actor];
            actor.window_room.push_back({.place = {Place::Kind::local_buffer, where.first},
                                         .bytes = claim.bytes * actor.window});
        }
    }
    for (Actor& actor : program.actors) {
        const MappedMatrix* matrix = target.tiles_of(actor);
        if (matrix != nullptr && !actor.is_sequential && !actor.fires_once()) {
            actor.window += target.costs.design_of(matrix->grade).tile.vectors_inside;
        }
        const bool holds =
            actor.matrix || std::ranges::any_of(actor.reads, [](const Access& access) {
                return access.reach.is_held();
            });
        actor.run_length = matrix == nullptr && actor.lanes > 1 && holds
                               ? std::min(actor.window, ceil_div(actor.firings, actor.lanes))
                               : 0;
        if (actor.matrix && actor.run_length > 0) {
            actor.window = actor.run_length;  // so each run reads the weights
        }
    }
}

}  // namespace crosstile
