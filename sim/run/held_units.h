#pragma once

#include "sim/cost/static_power.h"
#include "sim/run/driver/driver.h"

namespace crosstile {

/// The machine's power domains, with the layers that use each. What the memories hold is the first
/// driver's program.
std::vector<HeldUnit> held_units(const PowerController& power, const std::deque<Driver>& drivers);

}  // namespace crosstile
