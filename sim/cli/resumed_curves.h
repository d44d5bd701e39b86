#pragma once

#include "sim/config/config.h"

namespace crosstile {

/// A checkpoint's devices are those that its curve was fitted to then, perhaps by another release.
/// Where `config` names the same curve, it takes that fit, and a warning if the two differ.
void keep_fits_of_checkpoint(const std::filesystem::path& checkpoint, Config& config);

}  // namespace crosstile
