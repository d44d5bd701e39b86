#pragma once

#include <string>
#include <string_view>

namespace crosstile {

/// Users' text as one field of a CSV. It is quoted if it holds a quote, a line break or one of
/// `separators`, and starts with an apostrophe if a spreadsheet would run it as a formula.
std::string csv_field(std::string text, std::string_view separators);

}  // namespace crosstile
