#include "sim/io/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "sim/io/files.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Where the field that opens with the quote at `begin` ends; nowhere if that is a stray quote.
std::size_t closing_quote(std::string_view text, std::size_t begin) {
    std::size_t at = text.find('"', begin + 1);
    while (at != std::string_view::npos && text.substr(at + 1, 1) == "\"") {
        at = text.find('"', at + 2);
    }
    const bool ends_field =
        at != std::string_view::npos &&
        text.substr(at + 1, 1).find_first_not_of(",;\t \n") == std::string_view::npos;
    return ends_field ? at : std::string_view::npos;
}

/// Takes one row from the front of `text`. A quoted field may hold separators and line breaks.
CsvRow take_row(std::string_view& text, char separator, const Origin& origin) {
    CsvRow row{origin, {""}, separator != ','};
    std::size_t index = 0;
    bool is_fresh = true;
    for (; index < text.size() && text[index] != '\n'; ++index) {
        const char letter = text[index];
        if (letter == separator) {
            row.fields.emplace_back();
            is_fresh = true;
            if (row.fields.size() > limits::csv_columns) {
                throw InputError(
                    origin, fmt::format("more than the limit of {} columns", limits::csv_columns));
            }
        } else if (const std::size_t end = letter == '"' && is_fresh ? closing_quote(text, index)
                                                                     : std::string_view::npos;
                   end != std::string_view::npos) {
            for (++index; index < end; index += text[index] == '"' ? 2 : 1) {
                row.fields.back() += text[index] == '\n' ? ' ' : text[index];
            }
            is_fresh = false;
        } else {
            row.fields.back() += letter;
            is_fresh = is_fresh && (letter == ' ' || letter == '\t');
        }
    }
    text.remove_prefix(std::min(index + 1, text.size()));
    for (std::string& field : row.fields) {
        field = std::string(trimmed(field));
    }
    while (!row.fields.empty() && row.fields.back().empty()) {
        row.fields.pop_back();
    }
    return row;
}

std::vector<CsvRow> split_rows(std::string_view text, char separator, const std::string& file,
                               std::size_t most) {
    std::vector<CsvRow> rows;
    for (Origin origin{file, 1}; !text.empty() && rows.size() < most;) {
        const std::string_view before = text;
        if (text[0] == '\n') {
            text.remove_prefix(1);
        } else if (CsvRow row = take_row(text, separator, origin);
                   !row.fields.empty() && !row.fields[0].starts_with("```")) {
            rows.push_back(std::move(row));
        }
        origin.line +=
            static_cast<int>(std::count(before.begin(), before.end() - text.size(), '\n'));
    }
    return rows;
}

/// The one under which the most fields are numbers.
char find_separator(std::string_view text) {
    constexpr std::size_t rows_to_try = 200;
    char best = ',';
    std::size_t most = 0;
    for (const char separator : {',', ';', '\t'}) {
        std::size_t numbers = 0;
        try {
            for (const CsvRow& row : split_rows(text, separator, "", rows_to_try)) {
                numbers += row.numbers();
            }
        } catch (const InputError&) {
            continue;  // too many columns under this one
        }
        best = numbers > most ? separator : best;
        most = std::max(most, numbers);
    }
    return best;
}

/// The digits of "1 024" or "1.024.000", if `mark` groups them in threes.
std::optional<std::string> ungrouped(std::string_view text, std::string_view mark) {
    std::string digits;
    for (std::size_t group = 0;; ++group) {
        const std::string_view part = text.substr(0, text.find(mark));
        const bool is_last = part.size() == text.size();
        if (part.empty() || part.size() > 3 ||
            (group > 0 ? part.size() < 3 : is_last || part[0] == '0') ||
            part.find_first_not_of("0123456789") != std::string_view::npos) {
            return std::nullopt;
        }
        digits += part;
        if (is_last) {
            return digits;
        }
        text.remove_prefix(part.size() + mark.size());
    }
}

}  // namespace

std::optional<double> CsvRow::number(std::size_t field) const {
    std::string text = field < fields.size() ? fields[field] : "";
    const std::size_t last = text.find_last_of(".,");
    for (const std::string_view mark : {" ", "\u00a0", "\u202f", "'", ",", "."}) {
        const bool has_decimals = last != std::string::npos && text[last] != mark[0];
        const bool may_be_decimal = mark == "." || (mark == "," && has_decimal_commas);
        const auto digits =
            ungrouped(std::string_view(text).substr(0, has_decimals ? last : text.size()), mark);
        if (digits && !(may_be_decimal && digits->size() + 1 == text.size())) {
            return parse_number(has_decimals ? *digits + "." + text.substr(last + 1) : *digits);
        }
    }
    if (has_decimal_commas) {
        std::replace(text.begin(), text.end(), ',', '.');
    }
    return parse_number(text);
}

bool CsvRow::is_ambiguous(std::size_t field) const {
    const auto is_one_group = [&](const char* mark) {
        const auto digits = ungrouped(fields[field], mark);
        return digits && digits->size() + 1 == fields[field].size();
    };
    return has_decimal_commas && field < fields.size() && (is_one_group(",") || is_one_group("."));
}

void CsvRow::refuse_as_ambiguous(std::size_t field) const {
    throw InputError(origin,
                     fmt::format("column {}: {} may have decimals or a thousands separator; "
                                 "save the file without thousands separators",
                                 field + 1, in_quotes(fields[field])));
}

std::size_t CsvRow::numbers() const {
    std::size_t count = 0;
    for (std::size_t field = 0; field < fields.size(); ++field) {
        count += number(field) ? 1 : 0;
    }
    return count;
}

bool CsvRow::is_comment() const {
    const std::string& first = fields[0];
    const bool is_spreadsheet_error =
        first == "#N/A" || (first.size() > 2 && (first.back() == '!' || first.back() == '?') &&
                            std::none_of(first.begin(), first.end(), [](unsigned char letter) {
                                return letter == ' ' || std::islower(letter) != 0;
                            }));
    return first.starts_with('#') && !is_spreadsheet_error;
}

std::vector<CsvRow> read_csv(const std::filesystem::path& file) {
    const std::string text = read_text_file(file);
    std::vector<CsvRow> rows =
        split_rows(text, find_separator(text), file.string(), limits::csv_rows + 1);
    if (rows.size() > limits::csv_rows) {
        throw InputError({file.string()},
                         fmt::format("more than the limit of {} rows", limits::csv_rows));
    }
    return rows;
}

}  // namespace crosstile
