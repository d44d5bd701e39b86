#pragma once

#include "sim/config/config.h"

// What follows from a config's resolutions and sizes, before any cost.

namespace crosstile {

/// The resolution that a converter is charged for: the fewest bits that hold `res`, or `bits` if
/// rounding is off.
std::int64_t charged_bits(double res, std::int64_t bits);

/// The input bits that a DAC converts at once.
std::int64_t bits_per_pass(const AnalogParameters& analog, const ReadParameters& read);

/// The optimizer's digital matrices for one array of weights, of the type that needs most.
std::int64_t optimizer_bytes_per_tile(const Config& config, Task task);

/// What the tiles compute. For inference there is no optimizer.
AnalogParameters analog_parameters(const Config& config, Task task);

/// `config` with other bits for every kind of read.
Config with_converters(Config config, std::optional<std::int64_t> dac_bits,
                       std::optional<std::int64_t> adc_bits);

/// Refuses, by name, what this task cannot do with this config.
void check_task(const Config& config, Task task);

}  // namespace crosstile
