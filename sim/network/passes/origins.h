#pragma once

#include "sim/network/graph/pattern.h"

// Exporters spell one rearrangement in many ways. Following some elements back through the nodes
// shows what they do together.

namespace crosstile {

/// The followed elements are `factor` times those stored at `offsets` of `tensor`.
struct Whereabouts {
    TensorId tensor = 0;
    Shape offsets;
    double factor = 1;
};

enum class Through {
    reorderings,  ///< Reshapes and transposes.
    selections,   ///< Also slices and repeats.
    scalings      ///< Also factors.
};

/// From `start` itself to the earliest tensor that can be reached.
std::vector<Whereabouts> follow_back(const Match& match, Whereabouts start, Through through);

/// The same 64 numbers below `count` each time. Two different reorderings agree on few elements,
/// so this many tell them apart.
Shape probes_below(std::int64_t count);

}  // namespace crosstile
