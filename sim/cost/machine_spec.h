#pragma once

#include "models/base/machine_spec.h"
#include "sim/config/resolution.h"

namespace crosstile {

/// Applies the cost laws. For inference the optimizer's hardware is left out.
MachineSpec machine_spec(const Config& config, Task task);

/// One line for each law that this task's reads use outside its fitted range.
std::set<std::string> read_law_warnings(const Config& config, Task task);

}  // namespace crosstile
