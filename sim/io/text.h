#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crosstile {

std::string lower_case(std::string_view text);
/// Without spaces, tabs and non-breaking spaces at either end.
std::string_view trimmed(std::string_view text);
/// A name without case, underscores or hyphens, so that `AbsMax` and `abs_max` are one.
std::string bare_name(std::string_view name);
std::vector<std::string> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Users' text for a terminal: control characters and broken UTF-8 become "?".
std::string printable(std::string_view text);
/// The same in double quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// The number at the start of `text`, which then loses it. Never infinity or NaN.
std::optional<double> take_number(std::string_view& text);
std::optional<double> parse_number(std::string_view text);
/// Also takes "1e3" and "512.0".
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<bool> parse_flag(std::string_view text);

/// 1234567 as "1,234,567".
std::string with_commas(std::int64_t count);

}  // namespace crosstile
