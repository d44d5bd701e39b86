#pragma once

#include <cmath>
#include <optional>

#include "models/base/arithmetic.h"
#include "models/base/place.h"
#include "models/kinds/tile_job.h"
#include "sim/compile/reach_table.h"
#include "sim/compile/token_terms.h"

// What a burst of an actor's firings does on the machine. It names units, and builds none.

namespace crosstile {

/// Adjacent bytes of one memory. Registers have no addresses.
struct Region {
    Place place;
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
};

/// One of an actor's reads or writes.
struct AccessId {
    bool is_write = false;
    std::size_t index = 0;
};

/// How much of something a burst asks for: `factor` times a count of that burst.
struct Amount {
    enum class Of : std::uint8_t {
        firings,
        windows,    ///< That begin among its firings.
        words,      ///< That its access touches.
        needed,     ///< Vectors that its access needs for the first time.
        passed,     ///< Vectors that its access is done with.
        transfers,  ///< That the block made.
        keys,       ///< That its firings see.
        // The rest are a cached attention's, and count only the positions of its stripe.
        appended,  ///< Its own.
        cached,    ///< That any of its tokens sees.
        pairs,     ///< Of a token and a position that it sees.
        queries,   ///< Tokens that see any.
    };

    Of of = Of::firings;
    double factor = 1.0;
    std::optional<AccessId> access;
    bool is_weights = false;  ///< Parameters or an optimizer's state, not feature maps.
    bool is_cache = false;
    Stripe stripe{};

    [[nodiscard]] bool is_by_position() const { return of >= Of::appended; }
    [[nodiscard]] std::int64_t scaled(std::int64_t count) const {
        return static_cast<std::int64_t>(std::ceil(static_cast<double>(count) * factor - 1e-6));
    }
    /// The running total after `fired` firings, `in_step` of them in this step; for windows it is
    /// of this step alone. A burst takes a difference, so rounding does not depend on its length.
    /// `reach` is that of the access.
    [[nodiscard]] std::int64_t total(const ReachTable* reach, std::int64_t fired,
                                     std::int64_t in_step, std::int64_t window) const {
        switch (of) {
            case Of::windows:
                return scaled(ceil_div(in_step, window));
            case Of::words:
            case Of::keys:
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

/// For an amount that depends on positions: its count, before the factor.
std::int64_t count_in_round(const Amount& amount, const CacheShape& shape, Range positions);

/// Where an action takes place.
struct Route {
    enum class Kind : std::uint8_t { move, core, tile };

    Kind kind = Kind::move;
    std::int64_t unit = 0;  ///< The core's cluster, or the tile.
    Region from;
    Region to;
};

/// One command of a burst. It starts when those before it have ended.
struct Action {
    std::size_t route = 0;
    Amount amount;  ///< Bytes to move, or repeats of `ops`.
    /// A cluster that takes part of each vector starts this many times its own bytes into them.
    double skipped = 0.0;
    OpCounts ops;
    Count counted_as = Count::digital_ops;
    bool finishes_values = false;  ///< The core job that calls the kernel.
    bool accumulates = false;      ///< Mixed precision's outer product for `block`.
    TileOperation operation = TileOperation::forward;
    std::size_t block = 0;
    std::int32_t waits_for = 0;
    std::vector<std::uint32_t> next;

    /// A core's job for so much of the amount, as operations and their repeats. Those for keys fill
    /// the lanes together.
    [[nodiscard]] std::pair<OpCounts, std::int64_t> core_work(std::int64_t count) const {
        if (amount.of != Amount::Of::keys && amount.of != Amount::Of::pairs) {
            return {ops, count};
        }
        OpCounts all = ops;
        for (std::int64_t& each : all.values) {
            each *= count;
        }
        return {all, 1};
    }
};

struct Plan {
    /// Some have no action, since nothing takes them. Their units are still built: a checkpoint
    /// numbers resources in the order in which routes first name them.
    std::vector<Route> routes;
    std::vector<Action> actions;
    Range blocks;  ///< Those that its actions name.
};

}  // namespace crosstile
