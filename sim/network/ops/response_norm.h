#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

struct ResponseNormOptions {
    std::int64_t size = 1;  ///< Channels in the window; an even one has more after than before.
    double alpha = 1e-4;
    double beta = 0.75;
    double bias = 1;
};

/// Local response normalisation: x / (bias + alpha / size * the window's sum of squares)^beta.
TensorId add_response_norm(GraphBuilder& builder, TensorId input, std::size_t channel_axis,
                           const ResponseNormOptions& options);

}  // namespace crosstile
