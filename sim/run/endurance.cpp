#include "sim/run/summary.h"

namespace crosstile {

void add_endurance(const Target& target, RunReport& report) {
    const Hardware& keys = target.config.hardware;
    Wear weights{.array = "weights", .endurance = keys.endurance};
    Wear fast{.array = "fast", .endurance = keys.fast_endurance.value_or(keys.endurance)};
    std::vector<double> programmings;  // Stages take turns on the same tiles.
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        std::set<LayerId> users;
        for (const NodeId user : matrix.users) {
            users.insert(target.graph.nodes[user].layer);
        }
        ItemUses uses;
        for (const LayerId user : users) {
            for (const PhaseRecord& record : report.layers[user].phases.values) {
                uses += record.items;
            }
        }
        // A recurrent layer has several matrices, and its events do not tell them apart.
        double cells = 0;
        for (const LayerId user : users) {
            const LayerReport& layer = report.layers[user];
            cells += static_cast<double>(layer.weights * layer.replicas *
                                         target.config.analog.weights.weight_slices);
        }
        if (!matrix.is_analog() || cells == 0) {
            continue;
        }
        LayerReport& owner = report.layers[target.graph.nodes[matrix.users[0]].layer];
        owner.pulses_per_device = uses[CostItem::weight_pulse].events / cells;
        owner.fast_pulses_per_device = uses[CostItem::fast_pulse].events / cells;
        programmings.resize(std::max(programmings.size(),
                                     static_cast<std::size_t>(matrix.first_tile + matrix.tiles())));
        double written = 0;
        for (std::int64_t tile = 0; tile < matrix.tiles(); ++tile) {
            written = std::max(written,
                               programmings[static_cast<std::size_t>(matrix.first_tile + tile)] +=
                               uses[CostItem::programming].events / cells);
        }
        for (const auto& [wear, pulses] : {std::pair{&weights, owner.pulses_per_device + written},
                                           std::pair{&fast, owner.fast_pulses_per_device}}) {
            if (pulses > wear->pulses_per_device) {
                wear->pulses_per_device = pulses;
                wear->layer = owner.name;
            }
        }
    }
    for (const Wear& wear : {weights, fast}) {
        if (wear.pulses_per_device > 0) {
            report.wear.push_back(wear);
        }
    }
}

}  // namespace crosstile
