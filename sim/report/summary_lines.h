#pragma once

#include "sim/report/json_report.h"

namespace crosstile {

/// Labels with their texts.
using SummaryLines = std::vector<std::pair<std::string, std::string>>;

/// A run's totals in words, in the order in which a reader wants them.
struct Summary {
    SummaryLines answer;   ///< Accuracy, time, energy and area, and what limits them.
    SummaryLines work;     ///< What the tiles and cores did.
    SummaryLines details;  ///< Memories, wear and the compiler; empty unless asked for.
};

/// Without details, a breakdown has its largest parts and the sum of the others.
Summary summarise(const Json& report, bool has_details);

/// The report's assumptions. Without details, the assumed rates share a line, and long lists of
/// names are cut short.
std::vector<std::string> assumption_lines(const Json& report, bool has_details);

/// "local_buffer" as "local buffer".
std::string in_words(std::string name);

}  // namespace crosstile
