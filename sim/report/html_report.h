#pragma once

#include "sim/report/html_pictures.h"
#include "sim/report/json_report.h"

namespace crosstile {

/// One page that needs no other file. `columns` are those shown at first; none means the table's.
std::string html_report(const Json& report, const RunReport& pictures,
                        const std::vector<std::string>& columns);

}  // namespace crosstile
