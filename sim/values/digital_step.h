#pragma once

#include <span>
#include <vector>

#include "models/analog/archive.h"
#include "sim/config/training_options.h"

namespace crosstile {

/// Steps one digital parameter as torch.optim does, and holds its running means.
class DigitalStep {
public:
    /// It clears the gradient.
    void take(const DigitalOptimizer& optimizer, double rate, std::span<float> values,
              std::span<float> gradient);
    void keep(Archive& archive) { archive(mean_, mean_square_, steps_); }

private:
    void take_adaptive(const DigitalOptimizer& optimizer, double rate, std::span<float> values,
                       std::span<const float> gradient);

    std::vector<float> mean_;
    std::vector<float> mean_square_;
    std::int64_t steps_ = 0;
};

}  // namespace crosstile
