#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

enum class LossKind { cross_entropy, mean_squared_error };

/// Compares a prediction with a new target of the graph. The result has one loss for each vector,
/// and the gradient is that of their mean over the batch. Cross-entropy takes each vector as logits
/// and its target as a class.
TensorId add_loss(GraphBuilder& builder, TensorId prediction, LossKind kind);

/// Gives each output a cross-entropy loss, unless the workload has a loss of its own.
void add_default_loss(Graph& graph);

}  // namespace crosstile
