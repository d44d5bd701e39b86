#pragma once

#include <functional>

#include "sim/run/simulation.h"

namespace crosstile {

/// What a caller may attach to a run.
struct RunHooks {
    std::vector<Collector*> collectors;
    std::function<void(double share)> on_progress;
    /// Measured rates by matrix and block, in place of the config's.
    std::function<std::vector<std::vector<AssumedRates>>(const Target& target)> rates;
    /// The process ends after this run, so the machine need not be taken apart.
    bool ends_process = false;

    /// Turns the share of a stretch into the share of the run.
    [[nodiscard]] std::function<void(double)> progress_of(const Stretch& stretch,
                                                          std::int64_t steps) const {
        return [this, stretch, steps](double share) {
            if (on_progress) {
                on_progress((static_cast<double>(stretch.first_step) +
                             share * static_cast<double>(stretch.steps)) /
                            static_cast<double>(steps));
            }
        };
    }
};

/// Sends shapes through the machine. It elaborates, so a process can call it only once.
RunReport run_timing(const Graph& graph, const Config& config, const RunOptions& options,
                     const RunHooks& hooks = {});

}  // namespace crosstile
