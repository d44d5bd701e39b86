#pragma once

#include "sim/compile/mapping.h"

namespace crosstile {

/// Whose assumed rates an operator with a weight matrix takes.
LayerKind layer_kind_of(const Operator& op);

/// A matrix that layers share goes by the first of them.
LayerKind layer_kind_of(const Graph& graph, const MappedMatrix& matrix);

}  // namespace crosstile
