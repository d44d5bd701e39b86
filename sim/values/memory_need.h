#pragma once

#include "sim/compile/program.h"

namespace crosstile {

/// What a functional run keeps beside its network.
struct KeptValues {
    bool exact_weights = false;
    bool checkpoint = false;
    std::int64_t output_samples = 0;
    std::int64_t cached_sequences = 0;  ///< Of a language model.
};

/// Throws InputError, with an estimate, if a functional run cannot fit in memory. The estimate
/// leaves out scratch space, so that no run that would fit is refused.
void check_memory(const Graph& graph, const Config& config, const RunOptions& options,
                  const KeptValues& kept, const Program& program);

/// The same for the weights alone, which needs no plan and so takes no time.
void check_memory(const Graph& graph, const Config& config, const RunOptions& options,
                  const KeptValues& kept);

}  // namespace crosstile
