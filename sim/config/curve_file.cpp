#include "sim/config/curve_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/io/csv.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

struct CurveColumns {
    std::size_t pulse = 0;
    std::size_t conductance = 1;
    bool are_named = false;
};

bool mentions(const std::string& field, std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(), [lower = lower_case(field)](const char* word) {
        return lower.find(word) != std::string::npos;
    });
}

/// The one heading that holds `word`.
std::optional<std::size_t> heading_with(const CsvRow& row, const char* word) {
    const auto holds = [&](const std::string& field) { return mentions(field, {word}); };
    if (std::count_if(row.fields.begin(), row.fields.end(), holds) != 1) {
        return std::nullopt;
    }
    return std::find_if(row.fields.begin(), row.fields.end(), holds) - row.fields.begin();
}

/// Takes away the titles, settings such as "Vread, 0.2", the header and its units.
CurveColumns take_headings(std::vector<CsvRow>& rows) {
    const auto data = std::find_if(rows.begin(), rows.end(), [](const CsvRow& row) {
        return row.numbers() >= 2 || (row.number(0) && row.fields.size() == 2);
    });
    CurveColumns columns;
    for (auto row = data; row != rows.begin();) {
        if ((--row)->fields.size() < 2 || row->numbers() > 0) {
            continue;
        }
        const auto pulse = heading_with(*row, "pulse");
        const auto conductance = heading_with(*row, "conductance");
        if (pulse && conductance && pulse != conductance) {
            columns = {*pulse, *conductance, true};
        } else if (mentions(row->fields[1], {"resistance", "ohm", "\u03a9", "\u2126"})) {
            throw InputError(row->origin,
                             "expected a conductance, but the heading says "
                             "resistance; give its reciprocal");
        } else if (bare_name(row->fields[0]).empty() || row->fields[1].find_first_of("([") == 0 ||
                   row->fields[1].ends_with('S')) {
            continue;  // units
        }
        break;
    }
    rows.erase(rows.begin(), data);
    return columns;
}

/// "1.018" among whole numbers in the hundreds is likely a thousand, and among decimals is not.
void refuse_hidden_thousands(const std::vector<CsvRow>& rows, std::size_t column) {
    const auto suspect = std::find_if(rows.begin(), rows.end(),
                                      [&](const CsvRow& row) { return row.is_ambiguous(column); });
    const bool has_hundreds = std::any_of(rows.begin(), rows.end(), [&](const CsvRow& row) {
        return row.number(column) >= 100.0 &&
               row.fields[column].find_first_of(".,") == std::string::npos;
    });
    if (suspect != rows.end() && has_hundreds) {
        suspect->refuse_as_ambiguous(column);
    }
}

}  // namespace

std::vector<CurveReading> read_curve_file(const std::filesystem::path& file) {
    std::vector<CsvRow> rows = read_csv(file);
    std::erase_if(rows, [](const CsvRow& row) { return row.is_comment(); });
    const CurveColumns columns = take_headings(rows);
    refuse_hidden_thousands(rows, columns.pulse);
    refuse_hidden_thousands(rows, columns.conductance);
    std::vector<CurveReading> points;
    for (const CsvRow& row : rows) {
        const auto pulse = row.number(columns.pulse);
        const auto conductance = row.number(columns.conductance);
        if (!pulse || !conductance || (row.fields.size() > 2 && !columns.are_named)) {
            throw InputError(row.origin,
                             "expected a pulse number and a conductance, or a header that names "
                             "those columns, got " +
                                 in_quotes(joined(row.fields)));
        }
        if (!points.empty() &&
            (*pulse <= points.back().pulse || *pulse > points[0].pulse + most_curve_pulses ||
             *pulse != std::floor(*pulse))) {
            throw InputError(row.origin, fmt::format("expected whole pulse numbers that rise "
                                                     "through the file, by at most {:g} in all",
                                                     most_curve_pulses));
        }
        points.push_back({*pulse, *conductance});
    }
    const auto [low, high] = std::minmax_element(
        points.begin(), points.end(),
        [](const CurveReading& a, const CurveReading& b) { return a.level < b.level; });
    if (points.size() < 5 || !std::isnormal(high->level - low->level)) {
        throw InputError({file.string()},
                         "expected at least 5 rows of pulse number and conductance, with a "
                         "conductance that changes");
    }
    const double lowest = low->level;
    const double range = high->level - lowest;
    for (CurveReading& point : points) {
        point.level = (point.level - lowest) / range;
    }
    return points;
}

}  // namespace crosstile
