#include "sim/values/narrow_updates.h"

#include <algorithm>

namespace crosstile {
namespace {

/// By node: whether another has one of its parameters.
std::vector<bool> find_sharing_nodes(const Graph& graph) {
    std::vector<int> uses(graph.parameters.size(), 0);
    for (const Node& node : graph.nodes) {
        for (const ParameterId parameter : node.parameters) {
            ++uses[parameter];
        }
    }
    std::vector<bool> shares;
    shares.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) {
        shares.push_back(std::any_of(node.parameters.begin(), node.parameters.end(),
                                     [&](ParameterId parameter) { return uses[parameter] > 1; }));
    }
    return shares;
}

/// In cells times vectors.
double work_of_update(const Actor& actor, const MappedMatrix& matrix) {
    double cells = 0;
    for (const Block& block : matrix.blocks) {
        cells += static_cast<double>(block.shape.cells());
    }
    return static_cast<double>(actor.firings) * cells;
}

}  // namespace

std::vector<ActorId> narrow_updates(const Target& target, const Program& program,
                                    std::int64_t threads) {
    const std::vector<bool> shares = find_sharing_nodes(target.graph);
    std::vector<std::pair<double, ActorId>> actors;  // with their work
    double all_work = 0;
    for (const Actor& actor : program.actors) {
        if (const MappedMatrix* matrix = target.tiles_of(actor);
            actor.kind == ActorKind::update && matrix != nullptr) {
            all_work += work_of_update(actor, *matrix);
        }
    }
    double work = 0;
    double time_in_turn = 0;
    for (ActorId id = 0; id < program.actors.size(); ++id) {
        const Actor& actor = program.actors[id];
        const MappedMatrix* matrix = target.tiles_of(actor);
        if (actor.kind != ActorKind::update || matrix == nullptr || shares[actor.node]) {
            continue;
        }
        const double own = work_of_update(actor, *matrix);
        if (std::ssize(matrix->blocks) >= 2 * threads &&
            own * static_cast<double>(4 * threads) > all_work) {
            continue;
        }
        actors.emplace_back(own, id);
        work += own;
        time_in_turn += std::max(own / static_cast<double>(threads),
                                 static_cast<double>(actor.firings) *
                                     static_cast<double>(matrix->blocks[0].shape.cells()));
    }
    std::sort(actors.rbegin(), actors.rend());
    std::vector<ActorId> ids;
    // An actor that outlasts all the others does better to share out its own tiles.
    if (threads > 1 && actors.size() > 1 &&
        std::max(actors[0].first, work / static_cast<double>(threads)) < time_in_turn) {
        ids.reserve(actors.size());
        for (const auto& [own, id] : actors) {
            ids.push_back(id);
        }
    }
    return ids;
}

}  // namespace crosstile
