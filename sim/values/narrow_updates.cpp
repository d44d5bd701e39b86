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

}  // namespace

std::vector<StageId> narrow_updates(const Target& target, const Program& program,
                                    std::int64_t threads) {
    const std::vector<bool> shares = find_sharing_nodes(target.graph);
    std::vector<std::pair<double, StageId>> stages;  // with their work, in cells times vectors
    double work = 0;
    double time_in_turn = 0;
    for (StageId id = 0; id < program.stages.size(); ++id) {
        const Stage& stage = program.stages[id];
        const MappedMatrix* matrix = target.tiles_of(stage);
        if (stage.kind != StageKind::update || matrix == nullptr || shares[stage.node] ||
            std::ssize(matrix->blocks) >= 2 * threads) {
            continue;
        }
        double own = 0;
        for (const Block& block : matrix->blocks) {
            own += static_cast<double>(stage.firings) * static_cast<double>(block.shape.cells());
        }
        stages.emplace_back(own, id);
        work += own;
        time_in_turn += std::max(own / static_cast<double>(threads),
                                 static_cast<double>(stage.firings) *
                                     static_cast<double>(matrix->blocks[0].shape.cells()));
    }
    std::sort(stages.rbegin(), stages.rend());
    std::vector<StageId> ids;
    // A stage that outlasts all the others does better to share out its own tiles.
    if (threads > 1 && stages.size() > 1 &&
        std::max(stages[0].first, work / static_cast<double>(threads)) < time_in_turn) {
        ids.reserve(stages.size());
        for (const auto& [own, id] : stages) {
            ids.push_back(id);
        }
    }
    return ids;
}

}  // namespace crosstile
