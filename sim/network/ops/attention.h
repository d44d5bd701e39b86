#pragma once

#include "sim/network/graph/builder.h"

// Products of two activations. They hold no weights, so they run on the digital cores.

namespace crosstile {

/// Where the heads lie in each vector of an input that holds more than them.
struct HeadColumns {
    std::int64_t width = 1;  ///< Of one head.
    std::int64_t first = 0;
    std::int64_t stride = 0;  ///< From one head to the next.
};

struct AttentionOptions {
    std::int64_t heads = 1;
    std::optional<double> scale;  ///< By default, one over the root of a head's width.
    bool is_causal = false;
    /// Of the keys and values, if consecutive heads of the queries share them.
    std::optional<std::int64_t> key_heads;
    std::optional<std::int64_t> left_window;   ///< A query sees so many keys before its own.
    std::optional<std::int64_t> right_window;  ///< And so many after it.
    std::int64_t cached_keys = 0;              ///< Keys that come before the first query's own.
    double soft_cap = 0;                       ///< Above 0, a score becomes cap tanh(score / cap).
    /// Of the queries, keys and values, which one matrix may have made side by side. Empty if the
    /// heads fill their inputs.
    std::vector<HeadColumns> columns;
};

/// softmax(scale q k^T + mask) v for each head. The inputs are queries, keys and values as
/// [positions, heads x width], after any axes that count sequences, and optionally a mask that
/// broadcasts to [sequences, heads, queries, keys]. A query whose keys are all hidden, by the
/// window or by minus infinity in the mask, gives zeros.
TensorId add_attention(GraphBuilder& builder, std::vector<TensorId> inputs,
                       const AttentionOptions& options);

/// With its columns filled in; null for another operator.
const AttentionOptions* attention_options(const Operator& op);

/// As numpy.matmul.
TensorId add_matmul(GraphBuilder& builder, TensorId left, TensorId right);

}  // namespace crosstile
