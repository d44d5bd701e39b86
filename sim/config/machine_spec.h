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

/// The input bits that a DAC converts at once.
std::int64_t bits_per_pass(const AnalogParameters& analog, const ReadParameters& read);

/// The optimizer's digital matrices for one array of weights.
std::int64_t optimizer_bytes_per_tile(const Config& config, Task task);

/// One line for each law that this task's reads use outside its fitted range.
std::set<std::string> read_law_warnings(const Config& config, Task task);

/// `config` with other bits for every kind of read.
Config with_converters(Config config, std::optional<std::int64_t> dac_bits,
                       std::optional<std::int64_t> adc_bits);

/// Refuses, by name, what this task cannot do with this config.
void check_task(const Config& config, Task task);

}  // namespace crosstile
