#pragma once

#include "sim/report/json_report.h"

namespace crosstile {

inline constexpr std::size_t terminal_width = 120;

/// The layers' table with the summary under it. No `columns` means those that fit a terminal.
std::string table_report(const Json& report, std::vector<std::string> columns = {});

/// `text` after `lead`, in lines that fit a terminal. It breaks after commas where it can.
std::string wrapped(const std::string& lead, const std::string& text);

/// "local_buffer" as "local buffer".
std::string in_words(std::string name);

/// The lines under the table, as labels and their texts.
std::vector<std::pair<std::string, std::string>> summary_lines(const Json& report);

}  // namespace crosstile
