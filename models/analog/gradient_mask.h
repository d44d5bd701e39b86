#pragma once

#include <map>

#include "models/analog/activity.h"

namespace crosstile {

/// Remembers which of a step's outputs reached a bound, and zeroes their gradients.
class GradientMask {
public:
    explicit GradientMask(std::int64_t width) : width_(width) {}

    void record(const BurstPosition& burst, Vectors<float> outputs, float bound);
    void apply(const BurstPosition& burst, Vectors<float> gradients) const;

private:
    std::int64_t width_;
    std::map<std::int64_t, std::vector<bool>> is_masked_;  ///< By user; by vector, then output.
};

}  // namespace crosstile
