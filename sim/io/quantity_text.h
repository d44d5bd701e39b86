#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/base/dimension.h"

namespace crosstile {

/// "80 ns" or "32 GB/s" in SI base units; a bare number is in those already. Nothing if the unit
/// belongs to another dimension. A plain number may be a fraction, such as "1/126".
std::optional<double> parse_quantity(std::string_view text, Dimension dimension);

struct AnyQuantity {
    double value = 0;
    std::string_view unit;  ///< The base unit, such as "B/s"; empty for a plain number.
};

/// The same where only the unit tells the dimension, so that "ms" is a time and "mS" is not.
std::optional<AnyQuantity> parse_any_quantity(std::string_view text);

/// With an SI prefix and `digits` significant digits: "1.23 µJ". Sizes use KiB, MiB and GiB.
std::string format_quantity(double value, Dimension dimension, int digits = 3);

/// "a time", "an energy".
std::string_view describe(Dimension dimension);

}  // namespace crosstile
