#pragma once

#include "sim/compile/recipe.h"

// The smaller machines within a machine. A smaller one's are among a larger one's, and so are the
// mappings that are made for them.

namespace crosstile {

struct Budget {
    std::vector<std::int64_t> tiles;  ///< By type, on all chips.
    std::optional<MachinePart> part;  ///< None where the machine's size follows the mapping.
    bool sizes_chip = false;          ///< Whether one `auto` chip gets so many tiles.

    [[nodiscard]] Recipe applied_to(Recipe recipe) const;
};

enum class Rungs : std::uint8_t {
    /// Largest first. They rise by ones and then by eighths, from 1 and again from what is needed.
    ladder,
    /// Smallest first, from what is needed to a little above it.
    every_count
};

/// `needed` is by type: the tiles with which every matrix stays.
std::vector<Budget> list_budgets(const MappingProblem& problem, const MachinePart& whole,
                                 const std::vector<std::int64_t>& needed, Rungs rungs);

/// On all of its chips.
std::vector<std::int64_t> tiles_by_type(const MachinePart& part);

}  // namespace crosstile
