#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/io/input_error.h"

namespace crosstile {

struct CsvRow {
    Origin origin;
    std::vector<std::string> fields;  ///< Trimmed, and without the empty ones at the end.
    bool has_decimal_commas = false;

    /// Nothing for text, or past the last field. A lone point or comma that can be a decimal mark
    /// is one.
    [[nodiscard]] std::optional<double> number(std::size_t field) const;
    /// Whether it is like "1.000" in a file where that may mean one or a thousand.
    [[nodiscard]] bool is_ambiguous(std::size_t field) const;
    [[noreturn]] void refuse_as_ambiguous(std::size_t field) const;
    [[nodiscard]] bool is_comment() const;
    /// How many fields are numbers.
    [[nodiscard]] std::size_t numbers() const;
};

/// The rows that are not empty. Fields are separated by commas, semicolons or tabs, and may be in
/// quotes. Where commas do not separate, they may be decimal marks.
std::vector<CsvRow> read_csv(const std::filesystem::path& file);

}  // namespace crosstile
