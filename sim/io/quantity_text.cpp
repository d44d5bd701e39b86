#include "sim/io/quantity_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/io/text.h"

namespace crosstile {
namespace {

struct DimensionText {
    std::string_view noun;
    std::string_view symbol;
};

const DimensionText& text_of(Dimension dimension) {
    static constexpr std::array<DimensionText, 11> table{{{"a number", ""},
                                                          {"a time", "s"},
                                                          {"an energy", "J"},
                                                          {"a power", "W"},
                                                          {"an area", "m2"},
                                                          {"a size", "B"},
                                                          {"a bandwidth", "B/s"},
                                                          {"a frequency", "Hz"},
                                                          {"a voltage", "V"},
                                                          {"a conductance", "S"},
                                                          {"a length", "m"}}};
    return table.at(static_cast<std::size_t>(dimension));
}

std::string normalised_unit(std::string_view text) {
    std::string unit(trimmed(text));
    for (const auto& [from, to] : {std::pair<std::string_view, std::string_view>{"\u00b5", "u"},
                                   {"\u03bc", "u"},
                                   {"\u00b2", "2"},
                                   {"^2", "2"}}) {
        if (const std::size_t at = unit.find(from); at != std::string::npos) {
            unit.replace(at, from.size(), to);
        }
    }
    return unit;
}

/// The power of ten. Letter case matters only for "m" and "M", and only where both make sense.
std::optional<int> decimal_exponent(const std::string& prefix, Dimension dimension) {
    const bool is_large = dimension == Dimension::size || dimension == Dimension::bandwidth ||
                          dimension == Dimension::frequency;
    if (prefix.empty()) {
        return 0;
    }
    if (prefix.size() > 1 || (prefix == "M" && !is_large)) {
        return std::nullopt;
    }
    const std::size_t small =
        is_large ? std::string_view::npos : std::string_view("munpfa").find(lower_case(prefix));
    if (small != std::string_view::npos) {
        return -3 * static_cast<int>(small + 1);
    }
    const std::size_t large = std::string_view("kmgtpe").find(lower_case(prefix));
    return large == std::string_view::npos ? std::nullopt
                                           : std::optional(3 * static_cast<int>(large + 1));
}

/// Shifts the decimal exponent, so that "80 ns" is exactly the double that "80e-9" is.
double scaled(double value, int exponent) {
    const auto parts = split(fmt::format("{}", value), 'e');
    const int own = parts.size() > 1 ? std::stoi(parts[1]) : 0;
    return parse_number(fmt::format("{}e{}", parts[0], own + exponent)).value_or(HUGE_VAL);
}

std::optional<double> with_unit(double value, const std::string& unit, Dimension dimension) {
    const std::string lower = lower_case(unit);
    if (dimension == Dimension::time) {
        for (const auto& [name, seconds] : {std::pair<std::string_view, double>{"min", 60},
                                            {"h", 3600},
                                            {"d", 86400},
                                            {"y", 365 * 86400}}) {
            if (lower == name) {
                return value * seconds;
            }
        }
    }
    const std::string symbol = lower_case(text_of(dimension).symbol);
    if (!lower.ends_with(symbol)) {
        return std::nullopt;
    }
    const std::string prefix = unit.substr(0, unit.size() - symbol.size());
    if (dimension == Dimension::size || dimension == Dimension::bandwidth) {
        if (unit[prefix.size()] != 'B') {
            return std::nullopt;  // "Gb/s" would be bits
        }
        if (prefix.size() == 2 && lower[1] == 'i') {
            const auto exponent = decimal_exponent(prefix.substr(0, 1), dimension);
            return exponent ? std::optional(std::ldexp(value, *exponent / 3 * 10)) : std::nullopt;
        }
    }
    const auto exponent = decimal_exponent(prefix, dimension);
    if (!exponent) {
        return std::nullopt;
    }
    return scaled(value, dimension == Dimension::area ? 2 * *exponent : *exponent);
}

std::string significant(double value, int digits) {
    const double rounded = std::stod(fmt::format("{:.{}g}", value, digits));
    if (digits > 3 || std::abs(rounded) < 1.0 || std::abs(rounded) >= 1e6) {
        return fmt::format("{:.{}g}", value, digits);
    }
    const int whole_digits = static_cast<int>(std::log10(std::abs(rounded))) + 1;
    return fmt::format("{:.{}f}", value, std::max(digits - whole_digits, 0));
}

}  // namespace

std::optional<double> parse_quantity(std::string_view text, Dimension dimension) {
    text = trimmed(text);
    const auto value = take_number(text);
    const std::string unit = normalised_unit(text);
    if (!value || unit.empty()) {
        return value;
    }
    std::optional<double> result;
    if (dimension != Dimension::none) {
        result = with_unit(*value, unit, dimension);
    } else if (const auto divisor = parse_number(unit.substr(1)); divisor && unit[0] == '/') {
        result = *value / *divisor;
    }
    return result && std::isfinite(*result) ? result : std::nullopt;
}

std::optional<AnyQuantity> parse_any_quantity(std::string_view text) {
    const std::string spelt = normalised_unit(text);
    std::optional<AnyQuantity> in_other_case;
    for (int index = 0; index <= static_cast<int>(Dimension::length); ++index) {
        const auto dimension = static_cast<Dimension>(index);
        const std::string_view unit = text_of(dimension).symbol;
        auto value = parse_quantity(text, dimension);
        // A key refuses "MW" as a likely "mW", but a bound on a total may mean it.
        if (const std::string mega = std::string("M").append(unit);
            !value && !unit.empty() && spelt.ends_with(mega)) {
            value = parse_number(spelt.substr(0, spelt.size() - mega.size()));
            value = value ? std::optional(scaled(*value, dimension == Dimension::area ? 12 : 6))
                          : value;
        }
        const bool is_in_capitals =
            spelt.ends_with("NS") || spelt.ends_with("US") || spelt.ends_with("PS");
        if (value && spelt.ends_with(unit) && !is_in_capitals) {
            return AnyQuantity{*value, unit};
        }
        if (value && !in_other_case) {
            in_other_case = AnyQuantity{*value, unit};
        }
    }
    return in_other_case;
}

std::string format_quantity(double value, Dimension dimension, int digits) {
    if (dimension == Dimension::area) {
        return value != 0.0 && value < 1e-8 ? significant(value * 1e12, digits) + " \u00b5m\u00b2"
                                            : significant(value * 1e6, digits) + " mm\u00b2";
    }
    if (dimension == Dimension::size) {
        constexpr std::array<std::string_view, 6> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
        std::size_t index = 0;
        for (; value >= 1024.0 && index + 1 < units.size(); ++index) {
            value /= 1024.0;
        }
        return fmt::format("{} {}", significant(value, index == 0 ? 6 : digits), units.at(index));
    }
    constexpr std::array<std::string_view, 13> prefixes{"a", "f", "p", "n", "\u00b5", "m", "",
                                                        "k", "M", "G", "T", "P",      "E"};
    const double rounded = std::abs(std::stod(fmt::format("{:.{}g}", value, digits)));
    const int group =
        rounded == 0.0 ? 0 : static_cast<int>(std::floor(std::log10(rounded) / 3 + 1e-12));
    const int kept = std::clamp(group, -6, 6);
    const int index = kept + 6;
    const std::string unit =
        std::string(prefixes.at(static_cast<std::size_t>(index))).append(text_of(dimension).symbol);
    const std::string number = significant(value / std::pow(1000.0, kept), digits);
    return dimension == Dimension::none ? number + unit : number + " " + unit;
}

std::string_view describe(Dimension dimension) { return text_of(dimension).noun; }

}  // namespace crosstile
