#pragma once

#include "sim/config/config.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// `*` stands for any run of characters.
bool fits_pattern(std::string_view name, const std::string& pattern);

/// Notes `loss.*` in the graph, and for training adds the loss if the workload has none. Throws
/// InputError if the two disagree.
void choose_loss(Graph& graph, const Config& config, Task task);

/// Freezes parameters, and gives them their layers' rates, noise and ranges. It comes after the
/// passes, which join biases to their layers and would take frozen parameters for constants.
void apply_layer_controls(Graph& graph, const Config& config, Task task);

}  // namespace crosstile
