#pragma once

#include "models/analog/parameters.h"
#include "models/analog/random.h"
#include "models/analog/weight_matrix.h"
#include "sim/config/training_options.h"

namespace crosstile {

/// Gives a tile's stored weights the noise of one step of hardware-aware training.
void modify_weights(const WeightModifier& modifier, const AnalogParameters& analog,
                    std::int64_t step, RandomKey key, WeightMatrix& weights);

}  // namespace crosstile
