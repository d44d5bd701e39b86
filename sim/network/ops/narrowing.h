#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

/// A type that holds fewer numbers than the machine's words do.
struct NumberFormat {
    double lowest = 0;
    double highest = 0;
    int fraction_bits = 0;    ///< 0 for whole numbers, which are truncated and wrap around.
    int lowest_exponent = 0;  ///< Of a normal number.
    bool saturates = false;   ///< Otherwise a floating-point number overflows to infinity.

    [[nodiscard]] double of(double value) const;
};

/// Each element as `format` holds it. The gradient goes straight through a floating-point format.
TensorId add_narrowing(GraphBuilder& builder, TensorId input, const NumberFormat& format);

}  // namespace crosstile
