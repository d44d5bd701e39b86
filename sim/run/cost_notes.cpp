#include "sim/config/parts.h"
#include "sim/run/summary.h"

namespace crosstile {
namespace {

std::vector<const Figure*> figures_in_use(const Config& config, const RunOptions& options) {
    std::vector<const Figure*> figures;
    for (std::size_t type = 0; type < config.type_count(); ++type) {
        const Config& own = config.of_type(type);
        const auto in_use = provenance_of(own, options);
        for (const auto& [key, figure] : own.figures) {
            if (in_use.contains(key)) {
                figures.push_back(&figure);
            }
        }
    }
    return figures;
}

/// The same events and latency priced at two corners, unless none of `figures` tells them apart.
std::optional<Uncertainty> priced_at(Corner low, Corner high,
                                     const std::vector<const Figure*>& figures,
                                     const Target& target, const std::vector<HeldUnit>& units,
                                     const Account& account, const RunReport& report) {
    if (std::ranges::all_of(figures, [&](const Figure* figure) {
            return figure->factor_at(low) == figure->factor_at(high);
        })) {
        return std::nullopt;
    }
    Uncertainty ranges;
    for (const std::size_t end : {0U, 1U}) {
        const Config moved = at_corner(target.config, end == 0 ? low : high);
        const MachineCosts costs(target.graph, moved, report.options.task,
                                 target.costs.all_meters());
        const Bill bill = price(costs, target.mapping.plan, target.mapping.layout, units, account);
        ranges.energy.at(end) = bill.energy.sum();
        ranges.area.at(end) = bill.area.sum();
        for (const auto& phases : bill.layers) {
            ranges.layer_energy.at(end).push_back(phases.sum().sum());
        }
    }
    return ranges;
}

void add_wear(const Target& target, RunReport& report) {
    std::vector<MatrixWear> matrices;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        std::set<LayerId> users;
        for (const NodeId user : matrix.users) {
            users.insert(target.graph.nodes[user].layer);
        }
        // A recurrent layer has several matrices, and its events do not tell them apart.
        double cells = 0;
        for (const LayerId user : users) {
            const LayerReport& layer = report.layers[user];
            cells += static_cast<double>(layer.weights * layer.replicas *
                                         target.parameters_of(matrix).weights.weight_slices);
        }
        if (!matrix.is_on_tiles() || cells == 0) {
            continue;
        }
        const auto per_cell = [&](CostItem item) {
            double events = 0;
            for (const LayerId user : users) {
                for (const PhaseRecord& record : report.layers[user].phases.values) {
                    events += record.events_of(item);
                }
            }
            return events / cells;
        };
        LayerReport& owner = report.layers[target.graph.nodes[matrix.users[0]].layer];
        const std::int64_t arrays = target.parameters_of(matrix).unit_cell.arrays();
        report.further_arrays += (arrays - 1) * matrix.tiles();
        owner.pulses_per_device = per_cell(CostItem::weight_pulse) / static_cast<double>(arrays);
        owner.fast_pulses_per_device = per_cell(CostItem::fast_pulse);
        matrices.push_back({.layer = owner.name,
                            .tiles = matrix.placement,
                            .weight_pulses = owner.pulses_per_device,
                            .fast_pulses = owner.fast_pulses_per_device,
                            .programmings = per_cell(CostItem::programming)});
    }
    report.wear = worst_wear(matrices, target.config.hardware);
}

}  // namespace

void add_cost_notes(const Target& target, const std::vector<HeldUnit>& units,
                    const Account& account, RunReport& report) {
    std::set<std::string> warnings = fitted_range_warnings(target.config, report.options);
    for (const TileType& type : target.config.tile_types) {
        warnings.merge(fitted_range_warnings(*type.config, report.options));
    }
    for (const LayerReport& layer : report.layers) {
        if (const std::set<std::string>& own = target.costs.warnings_of(layer.grade);
            layer.analog) {
            warnings.insert(own.begin(), own.end());
        }
    }
    for (const std::string& warning : warnings) {
        report.warnings.push_back(warning);
        report.assumptions.push_back("An extrapolation: " + warning + ".");
    }
    report.is_itemised = std::ranges::all_of(report.phases.values, [](const PhaseRecord& record) {
        return record.unmetered.sum() == Joules();
    });
    if (!report.is_itemised) {
        report.warnings.emplace_back(
            "the checkpoint holds no events by cost item, so the report has no endurance and no "
            "ranges");
        return;
    }
    add_wear(target, report);
    if (!target.config.figures.empty()) {
        const auto figures = figures_in_use(target.config, report.options);
        report.uncertainty =
            priced_at(Corner::low, Corner::high, figures, target, units, account, report);
        report.interval = priced_at(Corner::interval_low, Corner::interval_high, figures, target,
                                    units, account, report);
    }
}

}  // namespace crosstile
