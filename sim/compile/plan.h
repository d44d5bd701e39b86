#pragma once

#include "sim/compile/program.h"

namespace crosstile {

/// Gives each actor a plan for each lane or fold. Streams and parameters must have their places.
void plan_actors(const Target& target, Program& program);

}  // namespace crosstile
