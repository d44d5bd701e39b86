#include "sim/config/curve_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/base/csv.h"
#include "sim/base/text.h"

namespace crosstile {
namespace {

struct CurveColumns {
    std::size_t pulse = 0;
    std::size_t conductance = 1;
    bool are_named = false;
};

/// The one heading that holds `word`.
std::optional<std::size_t> heading_with(const CsvRow& row, const std::string& word) {
    const auto holds = [&](const std::string& field) {
        return lower_case(field).find(word) != std::string::npos;
    };
    if (std::count_if(row.fields.begin(), row.fields.end(), holds) != 1) {
        return std::nullopt;
    }
    return std::find_if(row.fields.begin(), row.fields.end(), holds) - row.fields.begin();
}

void read_heading(const CsvRow& row, CurveColumns& columns) {
    const auto pulse = heading_with(row, "pulse");
    const auto conductance = heading_with(row, "conductance");
    if (pulse && conductance && pulse != conductance) {
        columns = {*pulse, *conductance, true};
    } else if (const auto resistance = heading_with(row, "resistance");
               pulse && resistance && pulse != resistance) {
        throw InputError(row.origin,
                         "expected a conductance, but the heading says resistance; "
                         "give its reciprocal");
    }
}

}  // namespace

std::vector<CurveReading> read_curve_file(const std::filesystem::path& file) {
    std::vector<CurveReading> points;
    CurveColumns columns;
    for (const CsvRow& row : read_csv(file)) {
        const auto pulse = row.number(columns.pulse);
        const auto conductance = row.number(columns.conductance);
        if (row.is_comment()) {
            continue;
        }
        // Above the data are titles, the header, units, and settings such as "Vread, 0.2".
        if (points.empty() && !(pulse && conductance) && !(columns.are_named && pulse) &&
            !(pulse && row.fields.size() == 2)) {
            read_heading(row, columns);
            continue;
        }
        if (!pulse || !conductance || (row.fields.size() > 2 && !columns.are_named)) {
            throw InputError(row.origin,
                             "expected a pulse number and a conductance, or a header that names "
                             "those columns, got " +
                                 in_quotes(joined(row.fields)));
        }
        row.refuse_if_ambiguous(columns.pulse);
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
