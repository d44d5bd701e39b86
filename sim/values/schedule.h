#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/analog/optimizer_traits.h"
#include "sim/config/config.h"

namespace crosstile {

/// The share of every learning rate that is left in an epoch, counted from 0.
inline double schedule_factor(const Config& config, std::int64_t epoch) {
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
    return factor;
}

inline double scheduled_rate(const Config& config, std::int64_t epoch) {
    const double rate = config.analog.optimizer.learning_rate;
    return schedule_factor(config, epoch) *
           (trains_off_chip(config.analog) ? config.training.digital.learning_rate.value_or(rate)
                                           : rate);
}

}  // namespace crosstile
