#pragma once

#include <string>
#include <vector>

#include "models/analog/parameters.h"

// Values that a choice brings with it, as "key=value key=value" below the choice's own prefix.
// The figures are aihwkit 1.1's.

namespace crosstile {

/// "none" first.
std::vector<std::string> device_preset_names();
std::string device_preset(const std::string& name);
std::string device_defaults(DeviceKind kind);
std::string optimizer_defaults(OptimizerKind kind);

/// Below "assume.". These are our own: the means over the tiles of workloads/mlp.yaml in an epoch
/// of Fashion-MNIST, and for `none`, of the trained network on configs/pcm_inference.yaml.
std::string measured_rates(OptimizerKind kind);

}  // namespace crosstile
