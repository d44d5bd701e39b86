#pragma once

#include "sim/report/summary_lines.h"

namespace crosstile {

inline constexpr std::size_t terminal_width = 120;

struct TableOptions {
    std::vector<std::string> columns;  ///< If empty, those that fit a terminal.
    bool has_details = false;
};

/// The terminal's report: the answer, the layers' table, the work that was done, and assumptions.
std::string table_report(const Json& report, const TableOptions& options);

/// `text` after `lead`, in lines that fit a terminal. It breaks after commas where it can.
std::string wrapped(const std::string& lead, const std::string& text);

}  // namespace crosstile
