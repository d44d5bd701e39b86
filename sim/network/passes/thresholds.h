#pragma once

#include "sim/network/ops/activation.h"
#include "sim/network/ops/quantise.h"

namespace crosstile {

/// One monotonic step between an accumulator and its quantiser, for one channel.
struct MonotonicStep {
    const ActivationFunction* function =
        nullptr;  ///< If null: (x - mean) x first x second + offset.
    Attributes attributes;
    float mean = 0;
    float first = 1;
    float second = 1;
    float offset = 0;

    [[nodiscard]] float apply(float x) const;
};

bool is_monotonic(const Activation& activation);

/// A row of add_thresholds's table. A threshold that no value reaches, or that every value does,
/// saturates at plus or minus `limit`.
std::vector<float> threshold_row(const std::vector<MonotonicStep>& steps, float scale, float zero,
                                 Quantiser::Codes codes, float limit);

}  // namespace crosstile
