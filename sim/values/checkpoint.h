#pragma once

#include "sim/report/run_report.h"
#include "sim/values/network_state.h"

namespace crosstile {

/// How far training has come, beside what the network has learnt.
struct TrainingProgress {
    Account account;
    std::vector<CurvePoint> curve;  ///< Whole epochs only.
    double loss_sum = 0;            ///< Over the samples of the open epoch.
    std::int64_t loss_samples = 0;
    double first_loss = 0;
    bool has_other_costs = false;  ///< It was loaded from a run on a chip with other costs.
};

void save_checkpoint(const std::filesystem::path& file, const Target& target,
                     const RunOptions& options, const TrainingProgress& progress,
                     NetworkState& state);

/// Throws InputError if the file is damaged, or was made with other settings.
TrainingProgress load_checkpoint(const std::filesystem::path& file, const Target& target,
                                 const RunOptions& options, NetworkState& state);

}  // namespace crosstile
