#include "sim/cost/pricing.h"

namespace crosstile {

PerComponent<Joules> energy_of(const PhaseSums& sums, const Meters& meters, Phase phase) {
    PerComponent<Joules> energy(sums.unmetered);
    energy += meters.energy_of(sums.meters, phase);
    return energy;
}

Bill price(const MachineCosts& costs, const FloorPlan& plan, const TileLayout& layout,
           const std::vector<HeldUnit>& units, const Account& account) {
    Bill bill{.latency = account.elapsed};
    bill.layers.resize(layout.grade_by_layer.size());
    for (LayerId id = 0; id < account.layers.size(); ++id) {
        for (const Phase phase : every<Phase>()) {
            bill.layers[id][phase] =
                energy_of(account.layers[id][phase],
                          costs.design_of(layout.grade_by_layer[id]).meters, phase);
            bill.energy += bill.layers[id][phase];
        }
    }
    machine_footprint(costs, plan, layout)
        .for_each([&](std::string_view name, const Footprint& footprint) {
            bill.area[name] = footprint.area;
        });
    bill.static_energy = StaticPower(costs, plan, layout, units).energy(account);
    bill.static_energy.by_layer.resize(bill.layers.size());
    bill.energy[Component::leakage] += bill.static_energy.by_component.sum();
    return bill;
}

}  // namespace crosstile
