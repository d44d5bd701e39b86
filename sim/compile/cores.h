#pragma once

#include "sim/compile/mapping.h"

namespace crosstile {

/// How a node's cores divide its work: `parts` of them share each firing, and so many `lanes` of
/// those take other firings.
struct CoreSplit {
    std::int64_t lanes = 1;
    std::int64_t parts = 1;
};

/// A matrix divides by its outputs.
Division division_of(const Operator& op);
CoreSplit split_over(const Operator& op, std::int64_t cores);
/// The largest count of cores up to `wanted` that all get work.
std::int64_t useful_cores(const Operator& op, std::int64_t wanted);

/// What one core takes for these.
Seconds core_time(const OpCounts& ops, const CoreSpec& core);
/// From one sample's first vector to the next sample's, on the slowest tile, without retries.
Seconds tile_time(const MappedMatrix& matrix, const MachineCosts& costs);

}  // namespace crosstile
