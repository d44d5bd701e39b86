#pragma once

#include "sim/cost/machine_costs.h"
#include "sim/cost/static_power.h"

// The one place where a run's events and times become its energy.

namespace crosstile {

PerComponent<Joules> energy_of(const PhaseSums& sums, const Meters& meters, Phase phase);

struct Bill {
    std::vector<PerEnum<Phase, PerComponent<Joules>>> layers;  ///< Dynamic only.
    PerComponent<Joules> energy;                               ///< With static energy.
    StaticEnergy static_energy;
    PerComponent<SquareMetres> area;
    Seconds latency;
};

/// `costs` must keep the rows of the meters that the account was booked to.
Bill price(const MachineCosts& costs, const FloorPlan& plan, const TileLayout& layout,
           const std::vector<HeldUnit>& units, const Account& account);

}  // namespace crosstile
