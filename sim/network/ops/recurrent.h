#pragma once

#include "sim/network/ops/matrix_product.h"

namespace crosstile {

enum class Cell { lstm, gru, tanh };

/// The gates, side by side in PyTorch's order: i, f, g, o for an LSTM; r, z, n for a GRU.
std::int64_t gates_of(Cell cell);

struct RecurrentOptions {
    Cell cell = Cell::lstm;
    bool is_reversed = false;
    bool emits_cell = false;  ///< Each output has an LSTM's cell state after its hidden state.
    std::vector<TensorId>
        initial_state;  ///< None, for zeros; or the hidden state, then an LSTM's cell state.
};

/// One direction of one layer over [steps, features]: the input matrix for all steps, then the
/// hidden matrix step by step. Both are [gates x hidden, inputs].
TensorId add_recurrent(GraphBuilder& builder, TensorId input, const Weights& of_input,
                       const Weights& of_hidden, const RecurrentOptions& options);

}  // namespace crosstile
