#pragma once

#include "sim/network/graph/builder.h"

// Operators that normalise each vector by its own elements.

namespace crosstile {

struct NormOptions {
    double epsilon = 1e-5;
    bool is_centred = true;  ///< False for RMS normalisation.
    /// None; a scale; or a scale and a bias. Each has the shape of the normalised axes.
    std::vector<ParameterId> parameters;
};

/// Over `first_axis` and all after it.
TensorId add_layer_norm(GraphBuilder& builder, TensorId input, std::int64_t first_axis,
                        const NormOptions& options);
TensorId add_softmax(GraphBuilder& builder, TensorId input, std::int64_t axis, bool is_logarithmic);

/// Returns the logarithm of the sum of exponentials. `y` may be `x`.
float softmax(const float* x, float* y, std::int64_t count);

}  // namespace crosstile
