#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/analog/activity.h"
#include "models/analog/parameters.h"
#include "models/base/machine_spec.h"
#include "sim/base/input_error.h"
#include "sim/base/run_options.h"
#include "sim/config/mapping_options.h"

namespace crosstile {

/// Every key, checked and resolved.
struct Config {
    AnalogParameters analog;
    AssumedRates assume;
    MappingOptions mapping;
    std::int64_t burst = 32;

    /// Where a key was set, or the config file itself if it has its default.
    [[nodiscard]] Origin origin_of(const std::string& key) const;
};

/// Reads a config file and its bases, then applies overrides of the form "adc.bits=6".
Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides);

/// Applies the cost laws. For inference the optimizer's hardware is left out.
MachineSpec machine_spec(const Config& config, Task task);

}  // namespace crosstile
