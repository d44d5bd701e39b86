#pragma once

#include "models/analog/parameters.h"
#include "models/analog/weight_matrix.h"

namespace crosstile {

/// What a digital tile computes. Each output's weights, and each group's part of a vector, become
/// signed integers of their width times one power of two; the sums are not rounded.
class IntegerProduct {
public:
    IntegerProduct(WeightMatrix weights, const OperandWidths& widths);

    void multiply(ReadDirection direction, Vectors<const float> x, Vectors<float> y,
                  std::int64_t count) const;
    /// Rounds `groups` runs of `length` values as a vector's are.
    static void round(const float* from, float* to, std::int64_t groups, std::int64_t length,
                      std::int64_t bits);

private:
    WeightMatrix rounded_;
    std::int64_t input_bits_;
};

}  // namespace crosstile
