#pragma once

#include "sim/network/import/onnx/translator.h"

namespace crosstile::onnx_import {

/// What a graph that was built with several entries along an axis shows about that axis.
struct AxisTrial {
    /// The first layer that joins, reorders or tells apart the entries on the way to an output.
    std::optional<std::string> mixing_layer;
    LengthUses length_uses;  ///< With only the cuts along this axis.
};

/// `trial` is built with `samples` entries along the axis, and `axes` says which axis it is in each
/// input that has it.
AxisTrial try_axis(Translation trial, const std::vector<std::optional<std::size_t>>& axes,
                   std::int64_t samples);

/// A layer that depends on the axis's length, found by comparing the trial with one sample. A
/// slice's bound above `longest` stands for the end of the axis.
std::optional<std::string> layer_using_length(const AxisTrial& trial, const LengthUses& single,
                                              std::int64_t longest);

}  // namespace crosstile::onnx_import
