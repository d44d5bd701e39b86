#pragma once

#include "models/base/cost_item.h"
#include "models/base/machine_spec.h"

namespace crosstile {

struct UnitCost {
    Joules energy;  ///< Of one event.
    Seconds time;   ///< Of one round.
};

using UnitCosts = PerEnum<CostItem, UnitCost>;

/// What the modules of `spec` charge in a phase. Each phase has one kind of read.
UnitCosts unit_costs(const MachineSpec& spec, Phase phase);

Joules price_of(const ItemUses& uses, const UnitCosts& costs);

}  // namespace crosstile
