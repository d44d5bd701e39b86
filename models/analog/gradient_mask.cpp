#include "models/analog/gradient_mask.h"

#include <algorithm>
#include <cmath>

namespace crosstile {

void GradientMask::record(const BurstPosition& burst, Vectors<float> outputs, float bound) {
    std::vector<bool>& flags = is_masked_[burst.user];
    flags.resize(
        std::max(flags.size(), static_cast<std::size_t>((burst.first + burst.count) * width_)));
    auto flag = flags.begin() + burst.first * width_;
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        for (std::int64_t output = 0; output < width_; ++output) {
            *flag++ = std::abs(outputs[vector][output]) >= bound;
        }
    }
}

void GradientMask::apply(const BurstPosition& burst, Vectors<float> gradients) const {
    const auto flags = is_masked_.find(burst.user);
    if (flags == is_masked_.end() ||
        std::ssize(flags->second) < (burst.first + burst.count) * width_) {
        return;  // these vectors have had no forward read
    }
    auto flag = flags->second.begin() + burst.first * width_;
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        for (std::int64_t output = 0; output < width_; ++output) {
            gradients[vector][output] = *flag++ ? 0.0F : gradients[vector][output];
        }
    }
}

}  // namespace crosstile
