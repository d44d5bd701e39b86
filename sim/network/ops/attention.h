#pragma once

#include "sim/network/graph/builder.h"

// Products of two activations. They hold no weights, so they run on the digital cores.

namespace crosstile {

struct AttentionOptions {
    std::int64_t heads = 1;
    std::optional<double> scale;  ///< By default, one over the root of a head's width.
    bool is_causal = false;
};

/// softmax(scale q k^T + mask) v for each head. The inputs are queries, keys and values as
/// [positions, heads x width], after any axes of 1, and optionally a mask that broadcasts to
/// [heads, queries, keys].
TensorId add_attention(GraphBuilder& builder, std::vector<TensorId> inputs,
                       const AttentionOptions& options);

/// As numpy.matmul.
TensorId add_matmul(GraphBuilder& builder, TensorId left, TensorId right);

}  // namespace crosstile
