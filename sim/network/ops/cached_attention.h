#pragma once

#include "sim/network/ops/attention.h"

namespace crosstile {

/// Attention of one token to itself and to the earlier tokens of its sequence, whose keys and
/// values it keeps. Each input is one vector. `columns` is as in AttentionOptions. The caller gives
/// the node a layer of its own. It makes the graph a language model's.
TensorId add_cached_attention(GraphBuilder& builder, TensorId query, TensorId key, TensorId value,
                              const CacheShape& shape, std::optional<double> scale = std::nullopt,
                              std::vector<HeadColumns> columns = {});

}  // namespace crosstile
