#pragma once

#include "sim/run/runner.h"

namespace crosstile {

/// The mapping that the hooks give, or the config's own, or the one that simulates best among those
/// that replication or a search proposes. For the last, it fills in `record`. Throws InputError.
Mapping choose_mapping(const MappingProblem& problem, const RunOptions& options,
                       const RunHooks& hooks, std::optional<SearchRecord>& record);

}  // namespace crosstile
