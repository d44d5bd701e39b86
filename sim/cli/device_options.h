#pragma once

#include "sim/cli/arguments.h"
#include "sim/config/config.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// Throws InputError if the devices cannot give what the options or the network ask of them.
void check_device_options(const Arguments& arguments, const Config& config, const Graph& graph,
                          Task task);

}  // namespace crosstile
