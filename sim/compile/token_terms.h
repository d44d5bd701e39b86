#pragma once

#include <cstdint>
#include <optional>

#include "sim/network/graph/token_model.h"

// What a program of a language model adds to plain actors.

namespace crosstile {

/// The tokens for which something works.
struct Gate {
    enum class Kind : std::uint8_t { always, head, expert };

    Kind kind = Kind::always;
    Expert expert;

    [[nodiscard]] bool is_open() const { return kind == Kind::always; }
    auto operator<=>(const Gate&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Positions are dealt out to stripes in runs.
struct Stripe {
    std::int32_t number = 0;
    std::int32_t of = 1;
    std::int32_t run = 1;

    [[nodiscard]] std::int64_t before(std::int64_t position) const {
        const std::int64_t cycle = std::int64_t{of} * run;
        return position / cycle * run +
               std::clamp<std::int64_t>(position % cycle - std::int64_t{number} * run, 0, run);
    }
    [[nodiscard]] std::int64_t among(Range positions) const {
        return before(positions.end) - before(positions.begin);
    }
    auto operator<=>(const Stripe&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace crosstile
