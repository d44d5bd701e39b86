#include <fmt/format.h>

#include <map>

#include "sim/compile/mapping.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

void check_placement(const Graph& graph, const Mapping& mapping) {
    const std::int64_t tiles = mapping.plan.chips * mapping.plan.tiles_per_chip;
    std::map<std::pair<std::int64_t, std::int64_t>, const Layer*> holders;  // by stage and tile
    for (const MappedMatrix& matrix : mapping.matrices) {
        const Layer& layer = graph.layers[graph.nodes[matrix.users[0]].layer];
        const auto refuse = [&](const std::string& why) {
            throw InputError(layer.origin,
                             fmt::format("the mapping of layer {} {}", in_quotes(layer.name), why));
        };
        if (std::ssize(matrix.placement) != matrix.tiles()) {
            refuse(fmt::format("names {} tiles, for {} blocks", matrix.placement.size(),
                               matrix.tiles()));
        }
        for (const std::int64_t tile : matrix.placement) {
            if (tile < 0 || tile >= tiles) {
                refuse(fmt::format("names tile {}, but the machine has {}", tile, tiles));
            }
            if (const auto [holder, is_free] = holders.try_emplace({matrix.stage, tile}, &layer);
                !is_free) {
                refuse(fmt::format("names tile {}, which holds a block of {}", tile,
                                   in_quotes(holder->second->name)));
            }
        }
    }
}

}  // namespace

// Digital work stays where its newest input was made.
void settle_placement(const Graph& graph, Mapping& mapping) {
    check_placement(graph, mapping);
    mapping.home.clear();
    std::vector<std::optional<NodeId>> writer(graph.tensors.size());
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        std::optional<NodeId> newest;
        for (const TensorId input : node.inputs) {
            newest = std::max(newest, writer[input]);
        }
        const auto& matrix = mapping.matrix_of[id];
        if (matrix && mapping.matrices[*matrix].is_analog()) {
            mapping.home.push_back(mapping.home_of(mapping.matrices[*matrix], 0));
        } else {
            mapping.home.push_back(id == 0 ? 0 : mapping.home[newest.value_or(id - 1)]);
        }
        writer[node.output] = id;
    }
}

}  // namespace crosstile
