#pragma once

#include "sim/report/json_report.h"
#include "sim/trace/wait.h"

namespace crosstile {

/// The layer that `--explain` names. Throws InputError if there is none.
LayerId layer_named(const Graph& graph, const std::string& name);

/// Where a layer's time and energy come from. docs/reports.md describes the fields.
Json explanation_of(LayerId layer, const Graph& graph, const Config& config,
                    const RunReport& report, const std::vector<std::pair<Wait, Seconds>>& waits);

std::string explanation_text(const Json& explanation);

/// A record for each phase and item, for CSV.
Json explanation_rows(const Json& explanations);

}  // namespace crosstile
