#include "sim/config/statistics_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "sim/io/csv.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

constexpr std::array<const char*, 4> statistics_columns{"target", "time", "mean", "std"};
using ColumnPlaces = std::array<std::size_t, statistics_columns.size()>;

struct StatisticsEntry {
    ConductanceSpread spread;
    Origin origin;
};

ColumnPlaces places_in(const CsvRow& header) {
    ColumnPlaces places{};
    for (std::size_t column = 0; column < places.size(); ++column) {
        const auto is_it = [&](const std::string& field) {
            return lower_case(field) == statistics_columns.at(column);
        };
        if (std::ranges::count_if(header.fields, is_it) != 1) {
            throw InputError(
                header.origin,
                fmt::format("expected the header target,time,mean,std, with one "
                            "column {}, got {}",
                            statistics_columns.at(column), in_quotes(joined(header.fields, ","))));
        }
        places.at(column) = static_cast<std::size_t>(std::ranges::find_if(header.fields, is_it) -
                                                     header.fields.begin());
    }
    return places;
}

double statistic_in(const CsvRow& row, const ColumnPlaces& places, std::size_t column) {
    const std::size_t field = places.at(column);
    const bool is_time = column == 1;
    if (is_time && row.is_ambiguous(field)) {
        row.refuse_as_ambiguous(field);
    }
    const double value = row.number(field).value_or(-1);
    // No cell conducts a tenth of a siemens, so such a table is in other units.
    if (!std::isfinite(value) || value < 0 || value > (is_time ? 1e12 : 0.1)) {
        const bool is_given = field < row.fields.size() && !row.fields[field].empty();
        throw InputError(
            row.origin,
            fmt::format("{}: expected {}, got {}", statistics_columns.at(column),
                        is_time ? "seconds from 0 to 1e12" : "siemens from 0 to 0.1, such as 25e-6",
                        is_given ? in_quotes(row.fields[field]) : "nothing"));
    }
    return value;
}

}  // namespace

StatisticsFile read_statistics(const std::filesystem::path& file) {
    std::vector<CsvRow> rows = read_csv(file);
    std::erase_if(rows, [](const CsvRow& row) { return row.is_comment(); });
    if (rows.empty()) {
        throw InputError({file.string(), 1}, "expected the header target,time,mean,std");
    }
    const ColumnPlaces places = places_in(rows[0]);
    std::map<std::pair<double, double>, StatisticsEntry> entries;  // by time and target
    std::map<double, Origin> targets;
    std::map<double, Origin> times;
    for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
        const double target = statistic_in(*row, places, 0);
        const double time = statistic_in(*row, places, 1);
        const ConductanceSpread spread{statistic_in(*row, places, 2),
                                       statistic_in(*row, places, 3)};
        if (const auto [known, is_new] =
                entries.try_emplace({time, target}, StatisticsEntry{spread, row->origin});
            !is_new) {
            throw InputError(row->origin,
                             fmt::format("line {} has the target {:g} at the time {:g} already",
                                         known->second.origin.line, target, time));
        }
        targets.try_emplace(target, row->origin);
        times.try_emplace(time, row->origin);
    }
    if (targets.size() < 2) {
        throw InputError(rows.back().origin,
                         "expected at least two targets, the smallest and the largest conductance");
    }
    StatisticsFile read{{}, times.begin()->second, times.rbegin()->second};
    for (const auto& [time, origin] : times) {
        read.table.times.push_back(time);
        for (const auto& [target, first] : targets) {
            const auto entry = entries.find({time, target});
            if (entry == entries.end()) {
                throw InputError(origin, fmt::format("the table has a gap: this line's time, {:g}, "
                                                     "has no row for the target {:g} of line {}",
                                                     time, target, first.line));
            }
            read.table.entries.push_back(entry->second.spread);
        }
    }
    for (const auto& [target, origin] : targets) {
        read.table.targets.push_back(target);
    }
    return read;
}

}  // namespace crosstile
