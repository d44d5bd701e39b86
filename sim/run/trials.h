#pragma once

#include "sim/run/runner.h"

namespace crosstile {

struct TrialResult {
    Seconds latency;
    Joules energy;
};

/// Simulates each mapping in timing mode, in a process of its own, since a process elaborates only
/// once. A result is empty if its run was refused.
std::vector<std::optional<TrialResult>> run_trials(
    const MappingProblem& problem, const std::vector<const Mapping*>& mappings,
    const RunOptions& options, const std::filesystem::path& profile,
    const std::function<void(double share)>& on_progress);

}  // namespace crosstile
