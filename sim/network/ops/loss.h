#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

enum class LossKind { cross_entropy, mean_squared_error, binary_cross_entropy };

/// As workloads, configs and operators spell it.
std::string_view name_of(LossKind kind);
/// The loss of a logit against a target from 0 to 1.
float binary_cross_entropy(float logit, float target);

/// Compares a prediction with a new target of the graph. The result has one loss for each vector,
/// and the gradient is that of their mean over the batch. Cross-entropy takes each vector as logits
/// and its target as a class.
TensorId add_loss(GraphBuilder& builder, TensorId prediction, LossKind kind);

/// Gives each output a loss, unless the workload has a loss of its own.
void add_default_loss(Graph& graph, LossKind kind = LossKind::cross_entropy);

}  // namespace crosstile
