#include "models/analog/optimizer_traits.h"

#include <algorithm>
#include <cmath>

#include "models/analog/optimizer.h"

namespace crosstile {

const OptimizerTraits& traits_of(const OptimizerParameters& optimizer) {
    return model_of(optimizer).traits();
}

std::int64_t transfer_period(const OptimizerParameters& optimizer, std::int64_t vectors_per_step) {
    if (!traits_of(optimizer).has_fast_array || optimizer.transfer_every <= 0.0) {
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
    if (!traits_of(optimizer).accumulates_digitally || optimizer.transfer_every <= 0.0) {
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
