#pragma once

#include "sim/config/key.h"

namespace crosstile {

/// Those that all inference devices share, and `drift.*`. The kinds' own must be in the table.
void add_inference_keys(KeyTable& table, Config& config);

/// Reads the file that `device.statistics` names, and makes the device of that kind. This and the
/// next throw InputError.
void choose_statistics(Config& config);
/// Settles `drift.kind`, fills in what is `auto`, and checks that the model covers `drift.times`.
void settle_drift(Config& config);

}  // namespace crosstile
