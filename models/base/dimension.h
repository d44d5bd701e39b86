#pragma once

namespace crosstile {

/// What a config value measures. It decides which units the value may be written in.
enum class Dimension {
    none,
    time,
    energy,
    power,
    area,
    size,
    bandwidth,
    frequency,
    voltage,
    conductance,
    length
};

}  // namespace crosstile
