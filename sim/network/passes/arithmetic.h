#pragma once

#include "sim/network/graph/graph.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/elementwise.h"

namespace crosstile {

/// Operand number `slot` of an Elementwise node.
Operand operand_of(const Node& node, std::size_t slot);

/// The operand's one value, if it is a fixed parameter.
std::optional<float> scalar_of(const Graph& graph, const Operand& operand);

/// The node as a x + b, if it is a scaling or arithmetic with a fixed number.
std::optional<Attributes> as_affine(const Graph& graph, const Node& node);

/// Empty if they are drawn at random, or their file is absent.
std::vector<float> known_values(const Parameter& parameter);

}  // namespace crosstile
