#pragma once

#include "crosstile/simulate.h"
#include "sim/cli/arguments.h"

namespace crosstile {

/// Does what the command line asks, and returns the text for standard output.
std::string run_command(const Arguments& arguments, const Extensions& extensions);

}  // namespace crosstile
