#include "sim/base/csv.h"

#include <algorithm>

#include "sim/base/files.h"
#include "sim/base/text.h"

namespace crosstile {
namespace {

CsvRow split_row(const std::string& line, char separator) {
    CsvRow row{.fields = {""}, .has_decimal_commas = separator != ','};
    bool is_quoted = false;
    for (std::size_t index = 0; index < line.size(); ++index) {
        if (line[index] == '"' && !(is_quoted && line[index + 1] == '"')) {
            is_quoted = !is_quoted;
        } else if (line[index] == separator && !is_quoted) {
            row.fields.emplace_back();
        } else {
            row.fields.back() += line[index];
            index += line[index] == '"' ? 1 : 0;
        }
    }
    for (std::string& field : row.fields) {
        field = std::string(trimmed(field));
    }
    while (!row.fields.empty() && row.fields.back().empty()) {
        row.fields.pop_back();
    }
    return row;
}

/// The one under which the most fields are numbers.
char find_separator(const std::vector<std::string>& lines) {
    constexpr std::size_t lines_to_try = 200;
    char best = ',';
    std::size_t most = 0;
    for (const char separator : {',', ';', '\t'}) {
        std::size_t numbers = 0;
        for (std::size_t line = 0; line < std::min(lines.size(), lines_to_try); ++line) {
            const CsvRow row = split_row(lines[line], separator);
            for (std::size_t field = 0; field < row.fields.size(); ++field) {
                numbers += row.number(field) ? 1 : 0;
            }
        }
        best = numbers > most ? separator : best;
        most = std::max(most, numbers);
    }
    return best;
}

}  // namespace

std::optional<double> CsvRow::number(std::size_t field) const {
    std::string text = field < fields.size() ? fields[field] : "";
    if (has_decimal_commas) {
        std::replace(text.begin(), text.end(), ',', '.');
    }
    return parse_number(text);
}

std::vector<CsvRow> read_csv(const std::filesystem::path& file) {
    const std::vector<std::string> lines = split(read_text_file(file), '\n');
    const char separator = find_separator(lines);
    std::vector<CsvRow> rows;
    for (std::size_t line = 0; line < lines.size(); ++line) {
        CsvRow row = split_row(lines[line], separator);
        row.origin = {file.string(), static_cast<int>(line + 1)};
        if (!row.fields.empty()) {
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

}  // namespace crosstile
