#pragma once

#include <string>
#include <vector>

#include "sim/report/json_report.h"

// A column is a field of a layer's JSON, under its dotted name. A count without a phase is its sum
// over the phases, and `ops` is every digital operation.

namespace crosstile {

/// A layer's or the total's fields, with the derived ones.
Json column_values(const Json& layer);

std::vector<std::string> default_columns(const Json& report);
/// From "a,b,c". Throws InputError for an unknown name.
std::vector<std::string> parse_columns(const std::string& list);
std::vector<std::string> all_columns();

/// For a terminal: with an SI prefix and the unit that the name's ending implies.
std::string format_field(const std::string& name, const Json& value);

}  // namespace crosstile
