#pragma once

#include <map>

#include "sim/network/import/onnx/value.h"

namespace crosstile::onnx_import {

/// By node, the axes that a Squeeze removes where it names none.
using SqueezedAxes = std::map<std::string, Shape>;

/// Where a model may depend on the length of an axis, although its graph does not show it. Each is
/// under the name of its node.
struct LengthUses {
    /// One axis of a Slice. With a bound past the axis, as in x[:10] of 7, it may take everything.
    struct Cut {
        TensorId tensor = 0;
        std::size_t axis = 0;
        std::int64_t clamped_bound = 0;  ///< The largest magnitude past the axis, or 0.
    };
    using NodeAndIndex = std::pair<std::string, std::size_t>;

    std::map<NodeAndIndex, Cut> cuts;
    /// Single constants in arithmetic, by input, such as the divisor of x / len(x).
    std::map<NodeAndIndex, Value> scalars;
    SqueezedAxes squeezed_axes;
};

}  // namespace crosstile::onnx_import
