#pragma once

#include "sim/config/config.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// The overrides that `tile.grow_rows` and `tile.grow_columns` call for on this network.
std::vector<std::string> grown_tile_keys(const Config& config, const Graph& graph);

}  // namespace crosstile
