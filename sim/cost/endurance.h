#pragma once

#include <string>
#include <vector>

#include "sim/config/hardware.h"

namespace crosstile {

/// What one weight matrix's devices went through in a run, each on average.
struct MatrixWear {
    std::string layer;
    std::vector<std::int64_t> tiles;
    double weight_pulses = 0.0;
    double fast_pulses = 0.0;
    double programmings = 0.0;
};

/// Of the layer whose devices in one kind of array get the most pulses on average.
struct Wear {
    std::string array;
    std::string layer;
    double pulses_per_device = 0.0;
    double endurance = 0.0;
};

/// An entry for the weights, and one for the fast arrays, if they are written at all.
std::vector<Wear> worst_wear(const std::vector<MatrixWear>& matrices, const Hardware& keys);

}  // namespace crosstile
