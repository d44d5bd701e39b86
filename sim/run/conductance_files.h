#pragma once

#include "sim/values/network_state.h"

namespace crosstile {

/// Stages a .npy file for each matrix on tiles, in siemens. Its axes are the drift times, the
/// devices of a weight, and then the parameter's own. The tiles must have been aged.
void save_conductances(OutputFolder& folder, const Target& target, const NetworkState& state);

}  // namespace crosstile
