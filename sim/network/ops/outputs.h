#pragma once

#include "sim/network/graph/graph.h"

namespace crosstile {

/// An output that is an input under another name still has to pass through the machine.
void copy_untouched_inputs(Graph& graph);

}  // namespace crosstile
