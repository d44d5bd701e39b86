#pragma once

#include "sim/config/curve/curve_summary.h"
#include "sim/report/json_report.h"

namespace crosstile {

/// One entry of the report's `device_fit`.
Json curve_json(const CurveSummary& fit);

}  // namespace crosstile
