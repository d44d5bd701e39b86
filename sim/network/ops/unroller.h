#pragma once

#include "models/base/arithmetic.h"
#include "sim/network/ops/window.h"

namespace crosstile {

/// Moves words between a tensor and the vectors of a matrix. A window's words are in PyTorch's
/// order, channel and then tap, so that a matrix splits over tiles where aihwkit splits it.
class Unroller {
public:
    /// `window` must outlive it. Without one, a firing's words are one vector of the tensor.
    Unroller(std::int64_t width, const std::optional<Window>& window);

    void gather(const float* tensor, Range firings, float* words) const;
    /// Adds where windows overlap.
    void scatter(const float* words, Range firings, float* tensor) const;

private:
    void gather_one_channel(const float* tensor, Range firings, float* words) const;

    std::int64_t width_;
    const Window* window_;
    std::vector<std::int64_t> offsets_;  ///< By tap, in words.
    std::int64_t run_ = 0;               ///< Of taps that are neighbours in the tensor.
};

}  // namespace crosstile
