#pragma once

#include "sim/report/json_report.h"

namespace crosstile {

/// A row for each layer and a last row, `total`, that also has the run's own fields.
std::string csv_report(const Json& report, const std::vector<std::string>& columns = {});

/// A row for each record of a list, with a column for each field that any has.
std::string csv_of(const Json& records, std::vector<std::string> columns = {});

/// The run's own fields and the total's, as one record.
Json summary_record(const Json& report);

}  // namespace crosstile
