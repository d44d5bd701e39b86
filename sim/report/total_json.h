#pragma once

#include "sim/report/json_report.h"

namespace crosstile {

/// The report's `total`: the layers' sums, and the fields of the whole run.
Json total_json(const RunReport& report);

/// `endurance` and `wears_out`, for devices that must last for `life`.
void add_endurance_fields(Json& total, const RunReport& report, Seconds life);

}  // namespace crosstile
