#pragma once

#include <cstdint>

#include "models/analog/parameters.h"

namespace crosstile {

/// The hardware that an optimizer needs beside the weights.
struct OptimizerTraits {
    bool has_fast_array = false;
    bool accumulates_digitally = false;  ///< The outer product runs on a core.
    std::int64_t digital_matrices = 0;   ///< H; H, M and M_past; or chi.
    std::int64_t ops_per_element = 0;    ///< Digital work per element of a transfer.
    std::int64_t words_read = 0;         ///< Of the digital matrices, per element of a transfer.
    std::int64_t words_written = 0;
};

const OptimizerTraits& traits_of(const OptimizerParameters& optimizer);
/// Released, and in models/compat: the same for a built-in kind.
const OptimizerTraits& traits_of(OptimizerKind kind);

/// Hardware-aware training: it runs elsewhere, and the chip only infers.
inline bool trains_off_chip(const AnalogParameters& analog) {
    return analog.optimizer.kind == OptimizerKind::hardware_aware;
}

inline bool has_optimizer(const AnalogParameters& analog) {
    return analog.optimizer.kind != OptimizerKind::none && !trains_off_chip(analog);
}

/// Whether forward and backward reads add the fast array to the weights.
inline bool reads_fast_array(const OptimizerParameters& optimizer) {
    return optimizer.gamma != 0.0 && traits_of(optimizer).has_fast_array;
}

/// Rank-one updates of one group from one transfer to the next; 0 if there are no transfers.
std::int64_t transfer_period(const OptimizerParameters& optimizer, std::int64_t vectors_per_step);

/// Steps from one of mixed precision's transfers to the next; 0 if there are none.
std::int64_t steps_between_writes(const OptimizerParameters& optimizer);

/// The outputs, of `columns`, that mixed precision writes at the end of `step`.
std::int64_t outputs_due(const OptimizerParameters& optimizer, std::int64_t step,
                         std::int64_t columns);

}  // namespace crosstile
