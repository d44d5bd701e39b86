#pragma once

#include "models/base/machine_spec.h"
#include "sim/config/config.h"

namespace crosstile {

/// Applies the cost laws. For inference the optimizer's hardware is left out.
MachineSpec machine_spec(const Config& config, Task task);

/// What the tiles compute. For inference there is no optimizer.
AnalogParameters analog_parameters(const Config& config, Task task);

/// The resolution that a converter is charged for: the fewest bits that hold `res`, or `bits` if
/// rounding is off.
std::int64_t charged_bits(double res, std::int64_t bits);

/// `config` with other bits for every kind of read.
Config with_converters(Config config, std::optional<std::int64_t> dac_bits,
                       std::optional<std::int64_t> adc_bits);

/// Refuses, by name, what this task cannot do with this config.
void check_task(const Config& config, Task task);

}  // namespace crosstile
