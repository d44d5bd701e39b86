#pragma once

#include "sim/cli/arguments.h"
#include "sim/run/functional_run.h"

namespace crosstile {

/// The run that a command line asks for, with its data read and checked.
struct RunSetup {
    RunOptions options;
    FunctionalSetup functional;
};

Task task_of(const Arguments& arguments, const Config& config);
RunSetup set_up_run(const Arguments& arguments, Task task, const Graph& graph);

}  // namespace crosstile
