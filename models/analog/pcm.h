#pragma once

#include <optional>

#include "models/analog/parameters.h"
#include "models/analog/random.h"
#include "models/analog/weight_matrix.h"

namespace crosstile {

/// What `targets` have become `seconds` after they were programmed into pairs of PCM cells; with
/// no time, just after programming. A key gives the same programming and drift exponents at any
/// time.
WeightMatrix pcm_weights(const WeightMatrix& targets, const DeviceParameters& device,
                         std::optional<double> seconds, RandomKey key);

}  // namespace crosstile
