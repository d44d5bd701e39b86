#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

/// A digital look-up: each index becomes a row of the table, on a new last axis.
TensorId add_embedding(GraphBuilder& builder, TensorId indices, ParameterId table);

}  // namespace crosstile
