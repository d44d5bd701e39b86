#pragma once

#include <string>
#include <vector>

#include "sim/io/yaml.h"

namespace crosstile {

/// One layer of a YAML workload, with its block's prefix and arguments applied.
struct LayerEntry {
    std::string name;
    std::string type;
    Origin origin;
    std::vector<std::string> inputs;  ///< Full names of layers or of the network's inputs.
    std::string shares;               ///< The layer whose parameters it uses, if any.
    std::vector<Yaml::Entry> fields;  ///< The type's own keys.
};

struct LayerList {
    std::vector<LayerEntry> layers;  ///< Each after those that it names; otherwise as written.
    std::vector<std::string> outputs;
};

/// Expands blocks and repeats, resolves names and refuses cycles.
LayerList list_layers(const Yaml& root, const std::vector<std::string>& input_names);

}  // namespace crosstile
