#pragma once

#include "sim/network/import/layer_reader.h"

namespace crosstile {

/// A YAML layer of the type `attention`, with any projections and rotary positions.
TensorId attention_layer(LayerReader& layer);

}  // namespace crosstile
