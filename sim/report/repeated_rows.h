#pragma once

#include "sim/report/json_report.h"

namespace crosstile {

/// Joins the rows whose names differ only in the numbers between their dots, as the blocks of a
/// language model do. Counts and energies add up; times and shares become means. Each row is as
/// column_values gives it.
std::vector<Json> fold_repeated_rows(const std::vector<Json>& rows);

}  // namespace crosstile
