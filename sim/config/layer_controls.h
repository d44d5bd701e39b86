#pragma once

#include <string>
#include <vector>

#include "sim/config/config.h"

// The fields of `mapping.layers.NAME` that steer a layer's training, noise and ranges.

namespace crosstile {

struct LayerControl {
    std::string field;
    std::string key;    ///< It has an effect where this key has one.
    bool is_for_tiles;  ///< If not, it holds for any layer with parameters.
    double lowest = 0;
    const char* description = nullptr;  ///< Null if it is the layer's own value of `key`.
};

const std::vector<LayerControl>& all_layer_controls();
/// Null if `field` is none of them.
const LayerControl* find_layer_control(const std::string& field);
std::vector<std::string> layer_control_fields();
/// Its number; 1 or 0 for `frozen`. Throws InputError.
double value_of_control(const LayerSetting& setting);

/// Whether `modifier.std_dev`, and a layer's own, has an effect with this type.
bool adds_noise(ModifierType type);

/// One line for each that has no effect in this run.
std::vector<std::string> idle_control_warnings(const Config& config, const RunOptions& options);

}  // namespace crosstile
