#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/config/config.h"

namespace crosstile {

/// The learning rate in an epoch, counted from 0.
inline double scheduled_rate(const Config& config, std::int64_t epoch) {
    const TrainingOptions& training = config.training;
    double factor = 1;
    if (training.schedule == Schedule::step) {
        const std::int64_t decays = epoch / training.decay_epochs;
        factor = std::pow(training.decay, decays);
    } else if (training.schedule == Schedule::cosine) {
        const double share =
            static_cast<double>(epoch) / static_cast<double>(training.decay_epochs);
        factor = (1 + std::cos(std::numbers::pi * std::min(share, 1.0))) / 2;
    }
    return factor * config.analog.optimizer.learning_rate;
}

}  // namespace crosstile
