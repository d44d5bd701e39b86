#pragma once

#include <nlohmann/json.hpp>

#include "sim/config/config.h"
#include "sim/report/run_report.h"

namespace crosstile {

using Json = nlohmann::ordered_json;

/// The report that docs/reports.md describes. Every other format is made from it.
Json to_json(const RunReport& report, const Config& config);

/// Every resolved key.
Json config_json(const Config& config);

Json provenance_json(const Provenance& provenance);

/// Indented text, with broken UTF-8 in users' names replaced.
std::string json_text(const Json& json);

/// Nested fields under dotted names, such as "forward.matvecs". Lists stay whole.
Json flattened(const Json& json);

}  // namespace crosstile
