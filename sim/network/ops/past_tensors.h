#pragma once

#include "sim/network/graph/graph.h"

namespace crosstile {

/// An exported decoding step's keys or values of one layer: an input [1, heads, positions, width],
/// to which it appends one position to make an output.
struct PastTensor {
    TensorId past = 0;
    TensorId added = 0;
    TensorId joined = 0;
    TensorId present = 0;  ///< `joined`, perhaps without its oldest position.
};

std::vector<PastTensor> find_past_tensors(const Graph& graph);

}  // namespace crosstile
