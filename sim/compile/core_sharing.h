#pragma once

#include "sim/compile/program.h"

// How actors without tiles divide their work among cores and folds.

namespace crosstile {

/// By parameter: the matrices on cores for which the chip has no room. Small ones get room first.
std::vector<bool> find_streamed_matrices(const Target& target, Task task);

/// Sets the actor's cores, lanes, parts and folds, once it has its accesses.
void share_among_cores(const Target& target, const Program& program, Actor& actor);

/// Marks the fused streams whose writer and readers have their lanes on the same cores.
void keep_streams_in_lanes(const Target& target, Program& program);

}  // namespace crosstile
