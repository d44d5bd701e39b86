#pragma once

#include "models/analog/parameters.h"
#include "sim/network/graph/builder.h"

// Layers that draw random numbers. The first two pass their gradient straight through.

namespace crosstile {

TensorId add_reduce_precision(GraphBuilder& builder, TensorId input, std::int64_t precision,
                              bool is_stochastic);
TensorId add_noise_layer(GraphBuilder& builder, TensorId input, NoiseShape shape, double deviation);
/// Passes its input on unchanged in inference.
TensorId add_dropout(GraphBuilder& builder, TensorId input, double probability);

}  // namespace crosstile
