#pragma once

#include "sim/io/output_folder.h"
#include "sim/report/table_report.h"

namespace crosstile {

std::string explanations_text(const Json& report);

/// Stages every file of --out, and retires those that only the folder's earlier run had. Returns a
/// warning for each file that stays and could be taken for this run's.
std::vector<std::string> stage_reports(OutputFolder& folder, const Json& report,
                                       const TableOptions& table, const std::string& page);

}  // namespace crosstile
