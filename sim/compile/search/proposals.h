#pragma once

#include <functional>

#include "sim/compile/search/estimate.h"

// Mappings that are worth simulating, by the cost model.

namespace crosstile {

struct Proposal {
    Mapping mapping;
    double score = 0;  ///< The estimate of the objective; lower is better.
    double transactions = 0;
};

struct SearchSetup {
    const MappingProblem& problem;
    std::vector<AssumedRates> rates;  ///< By matrix.
    std::int64_t batch = 1;
    std::int64_t steps = 1;
    std::uint64_t seed = 0;
    bool keeps_blocks = false;  ///< As a profile needs.
    std::function<void(double share)> on_progress;
};

struct Proposals {
    std::vector<Proposal> best_first;
    std::int64_t estimates = 0;
};

double score_of(Objective objective, double latency, double period, double energy);

/// For `mapping.replication: auto`: the config's own mapping with the copies of each budget.
Proposals propose_copies(const SearchSetup& setup);
/// For `mapping.search`. The work that it does depends on the seed and the problem alone.
Proposals propose_mappings(const SearchSetup& setup);

}  // namespace crosstile
