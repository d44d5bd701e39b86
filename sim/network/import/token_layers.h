#pragma once

#include "sim/network/import/layer_reader.h"

// The YAML layers of a language model, apart from attention.

namespace crosstile {

TensorId gated_feed_forward_layer(LayerReader& layer);
TensorId experts_layer(LayerReader& layer);
/// A `position_embedding` that has the key `positions`.
TensorId position_table_layer(LayerReader& layer);

/// Lowers the model's context to `positions`, unless it is that short already.
void limit_context(Graph& graph, std::int64_t positions, const Origin& origin);

}  // namespace crosstile
