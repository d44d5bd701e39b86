#include <cmath>

#include "sim/config/parts.h"
#include "sim/config/unit_costs.h"
#include "sim/run/layer_specs.h"
#include "sim/run/summary.h"

namespace crosstile {
namespace {

/// The run's own events and latency, at the prices of `specs`.
struct Repriced {
    std::vector<Joules> layers;
    Joules energy;
    SquareMetres area;
};

Repriced reprice(const Target& target, const LayerSpecs& specs, const RunReport& report) {
    Repriced result;
    for (LayerId id = 0; id < report.layers.size(); ++id) {
        Joules& energy = result.layers.emplace_back();
        for (const Phase phase : every<Phase>()) {
            energy += price_of(report.layers[id].phases[phase].items,
                               unit_costs(specs.of(target.graph.layers[id]), phase));
        }
        result.energy += energy;
    }
    for (const Footprint& footprint : footprint_of(target.mapping.plan, specs.machine()).values) {
        result.energy += footprint.leakage * report.latency;
        result.area += footprint.area;
    }
    return result;
}

void add_ranges(const Target& target, RunReport& report) {
    const auto in_use = provenance_of(target.config, report.options);
    if (std::ranges::none_of(target.config.figures, [&](const auto& named) {
            return named.second.low != named.second.high && in_use.contains(named.first);
        })) {
        return;
    }
    Uncertainty ranges;
    for (const std::size_t end : {0U, 1U}) {
        const Config moved = at_corner(target.config, end == 0 ? Corner::low : Corner::high);
        const Repriced cost =
            reprice(target, LayerSpecs(target.graph, moved, report.options.task), report);
        ranges.energy.at(end) = cost.energy;
        ranges.area.at(end) = cost.area;
        ranges.layer_energy.at(end) = cost.layers;
    }
    report.uncertainty = std::move(ranges);
}

}  // namespace

void add_pricing(const Target& target, RunReport& report) {
    const LayerSpecs specs(target.graph, target.config, report.options.task);
    std::set<std::string> warnings = fitted_range_warnings(target.config, report.options);
    if (std::ranges::any_of(report.layers, &LayerReport::analog)) {
        warnings.insert(specs.warnings().begin(), specs.warnings().end());
    }
    for (const std::string& warning : warnings) {
        report.warnings.push_back(warning);
        report.assumptions.push_back("An extrapolation: " + warning + ".");
    }
    const Joules booked = report.energy.sum();
    report.is_itemised =
        std::abs((reprice(target, specs, report).energy - booked).value()) <= 1e-6 * booked.value();
    if (!report.is_itemised) {
        report.warnings.emplace_back(
            "the checkpoint holds no events by cost item, or was charged other prices, so the "
            "report has no endurance and no ranges");
    } else if (!target.config.figures.empty()) {
        add_ranges(target, report);
    }
}

}  // namespace crosstile
