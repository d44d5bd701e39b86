#pragma once

#include <string>
#include <vector>

// aihwkit 1.1's fitted devices, each as "key=value key=value" below the device's own prefix.

namespace crosstile {

/// "none" first.
std::vector<std::string> device_preset_names();
std::string device_preset(const std::string& name);

}  // namespace crosstile
