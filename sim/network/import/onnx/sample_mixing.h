#pragma once

#include "sim/network/graph/graph.h"

namespace crosstile::onnx_import {

/// Whether an axis of the inputs only counts samples. `graph` is built with `samples` entries along
/// it, and `axes` says which axis it is in each input that has it. Gives the first layer that
/// joins, reorders or tells apart the entries on the way to an output, if there is one.
std::optional<LayerId> layer_across_samples(const Graph& graph,
                                            const std::vector<std::optional<std::size_t>>& axes,
                                            std::int64_t samples);

}  // namespace crosstile::onnx_import
