#pragma once

#include <cmath>

#include "models/analog/optimizer_traits.h"
#include "models/chip/machine.h"
#include "sim/compile/program.h"

namespace crosstile {

/// How much of something a burst asks for: `factor` times a count of that burst.
struct Amount {
    enum class Of : std::uint8_t {
        firings,
        windows,    ///< That begin among its firings.
        words,      ///< That `reach` touches.
        needed,     ///< Vectors that `reach` needs for the first time.
        passed,     ///< Vectors that `reach` is done with.
        transfers,  ///< That the block made.
    };

    Of of = Of::firings;
    double factor = 1.0;
    const ReachTable* reach = nullptr;
    bool is_weights = false;  ///< Parameters or an optimizer's state, not feature maps.

    [[nodiscard]] std::int64_t scaled(std::int64_t count) const {
        return static_cast<std::int64_t>(std::ceil(static_cast<double>(count) * factor - 1e-6));
    }
    /// The running total after `fired` firings, `in_step` of them in this step; for windows it is
    /// of this step alone. A burst takes a difference, so rounding does not depend on its length.
    [[nodiscard]] std::int64_t total(std::int64_t fired, std::int64_t in_step,
                                     std::int64_t window) const {
        switch (of) {
            case Of::windows:
                return scaled(ceil_div(in_step, window));
            case Of::words:
                return scaled(reach->words(fired));
            case Of::needed:
                return scaled(reach->needed(fired));
            case Of::passed:
                return scaled(reach->passed(fired));
            default:
                return scaled(fired);
        }
    }
};

/// One command of a burst. It starts when those before it have ended.
struct Action {
    enum class Kind : std::uint8_t { move, core, tile };

    Kind kind = Kind::move;
    const Path* path = nullptr;
    Amount amount;  ///< Bytes to move, or repeats of `ops`.
    OpCounts ops;
    Count counted_as = Count::digital_ops;
    bool finishes_values = false;  ///< The core job that calls the kernel.
    bool accumulates = false;      ///< Mixed precision's outer product for `block`.
    TileOperation operation = TileOperation::forward;
    std::size_t block = 0;
    std::int32_t waits_for = 0;
    std::vector<std::uint32_t> next;
};

using Plan = std::vector<Action>;

/// A core's operations for one transfer of `elements` weights.
OpCounts filter_ops(const OptimizerTraits& traits, std::int64_t elements);

/// What each burst of an actor does on one replica. Builds the units that it uses.
Plan plan_actor(const Target& target, const Program& program, const Actor& actor,
                std::int64_t replica, Machine& machine);

}  // namespace crosstile
