#pragma once

#include "sim/cli/arguments.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// Whether the command line alone shows that the workload is a language model.
bool names_language_model(const Arguments& arguments);

/// Gives a language model the lengths of its run. Throws InputError for options that do not go with
/// the workload, and for a sequence past the model's context.
void set_generation(const Arguments& arguments, Task task, Graph& graph);

}  // namespace crosstile
