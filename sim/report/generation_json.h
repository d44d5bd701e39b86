#pragma once

#include "sim/report/json_report.h"

namespace crosstile {

/// `total.decoding` and `total.prefill`, and the tokens and experts of a language model.
void add_generation(Json& json, const GenerationReport& report, std::int64_t sequences);

/// Their lines under the table, as labels and texts.
std::vector<std::pair<std::string, std::string>> generation_lines(const Json& report);

}  // namespace crosstile
