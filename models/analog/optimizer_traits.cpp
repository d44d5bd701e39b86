#include "models/analog/optimizer_traits.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace crosstile {

const OptimizerTraits& traits_of(OptimizerKind kind) {
    static constexpr OptimizerTraits buffered{true, false, 1, 2, 1, 1};
    static constexpr std::array<OptimizerTraits, 7> table{{
        {},                         // none
        {},                         // sgd
        {true, false, 0, 0, 0, 0},  // tiki_taka
        buffered,                   // ttv2
        buffered,                   // chopped_ttv2
        {true, false, 3, 6, 3, 2},  // agad: M_past is read each time, but written only on a flip
        {false, true, 1, 1, 1, 1},  // mixed_precision
    }};
    return table.at(static_cast<std::size_t>(kind));
}

std::int64_t transfer_period(const OptimizerParameters& optimizer, std::int64_t vectors_per_step) {
    if (!traits_of(optimizer.kind).has_fast_array || optimizer.transfer_every <= 0.0) {
        return 0;
    }
    // The margin keeps a product such as 0.1 x 30 from rounding up to 4.
    const double period =
        optimizer.units_in_mbatch
            ? std::ceil(optimizer.transfer_every * static_cast<double>(vectors_per_step) - 1e-9)
            : std::round(optimizer.transfer_every);
    return static_cast<std::int64_t>(std::clamp(period, 1.0, 1e18));
}

std::int64_t steps_between_writes(const OptimizerParameters& optimizer) {
    if (!traits_of(optimizer.kind).accumulates_digitally || optimizer.transfer_every <= 0.0) {
        return 0;
    }
    return std::max<std::int64_t>(std::llround(optimizer.transfer_every), 1);
}

std::int64_t outputs_due(const OptimizerParameters& optimizer, std::int64_t step,
                         std::int64_t columns) {
    const std::int64_t period = steps_between_writes(optimizer);
    if (period == 0 || (step + 1) % period != 0) {
        return 0;
    }
    return optimizer.n_rows_per_transfer < 0 ? columns
                                             : std::min(optimizer.n_rows_per_transfer, columns);
}

}  // namespace crosstile
