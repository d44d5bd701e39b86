#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

/// Rotary position embedding of [positions, heads x width]: feature i of each head and feature
/// i + width / 2 turn together. The fixed tables hold a row of one head's width for each position.
TensorId add_rotary(GraphBuilder& builder, TensorId input, std::int64_t heads, ParameterId cosines,
                    ParameterId sines);

/// With the angle position / base^(2 i / width).
TensorId add_rotary(GraphBuilder& builder, TensorId input, std::int64_t heads, double base);

}  // namespace crosstile
