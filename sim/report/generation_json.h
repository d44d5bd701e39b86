#pragma once

#include "sim/report/summary_lines.h"

namespace crosstile {

/// `total.decoding` and `total.prefill`, and the tokens and experts of a language model.
void add_generation(Json& json, const GenerationReport& report, std::int64_t sequences);

/// The same in words.
void add_generation_lines(const Json& report, Summary& summary);

}  // namespace crosstile
