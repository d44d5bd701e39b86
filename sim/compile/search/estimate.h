#pragma once

#include "sim/compile/search/demand.h"

// The cost model that guides a search. No figure of it is ever reported.

namespace crosstile {

struct Estimate {
    double latency = 0;  ///< Of the run, in seconds.
    double period = 0;   ///< From one step to the next, once the pipeline is full.
    double energy = 0;
    std::vector<double> node_times;  ///< How long each would take if it had its inputs.
    Traffic traffic;
    double effort = 0;        ///< What making the estimate took, in firings or their like.
    double transactions = 0;  ///< That simulating the run would take, roughly.
};

class Estimator {
public:
    /// `rates` are by matrix. `problem` must outlive it.
    Estimator(const MappingProblem& problem, std::vector<AssumedRates> rates, std::int64_t batch,
              std::int64_t steps)
        : problem_(problem), prices_(std::move(rates)), batch_(batch), steps_(steps) {}

    /// Throws InputError if the buffers cannot hold the mapping's program.
    Estimate estimate(const Mapping& mapping);

private:
    const MappingProblem& problem_;
    TilePrices prices_;
    ProgramCache cache_;
    std::int64_t batch_;
    std::int64_t steps_;
};

}  // namespace crosstile
