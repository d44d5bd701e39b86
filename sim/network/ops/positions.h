#pragma once

#include "sim/network/graph/builder.h"

// Operators that depend on a token's position. The vectors of a sample follow on from its token's.

namespace crosstile {

/// The angle by which each pair of a head's features turns from one position to the next. The
/// scalings stretch a model to a longer context, and have the names that transformers gives them.
struct Rope {
    enum class Scaling { none, linear, llama3, yarn };

    double base = 10000;
    Scaling scaling = Scaling::none;
    double factor = 1;
    double original_context = 1;
    /// Pairs that turn less often than this in the original context are slowed by all of `factor`.
    double slow_turns = 1;
    double fast_turns = 32;    ///< And those that turn more often are left alone.
    bool rounds_pairs = true;  ///< YaRN widens its blend to whole pairs.
    double amplitude = 1;      ///< Of the cosines and sines.
};

/// Feature i of each head and feature i + width / 2 turn together. A core computes the angles.
TensorId add_position_rotary(GraphBuilder& builder, TensorId input, std::int64_t heads,
                             const Rope& rope);

/// Adds the position's row of a table of [positions, features].
TensorId add_position_row(GraphBuilder& builder, TensorId input, ParameterId table);

}  // namespace crosstile
