#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

enum class NegativeIndices { are_refused, count_from_the_end };

/// A digital look-up: each index becomes a row of the table, on a new last axis.
TensorId add_embedding(GraphBuilder& builder, TensorId indices, ParameterId table,
                       NegativeIndices negatives = NegativeIndices::are_refused);

}  // namespace crosstile
