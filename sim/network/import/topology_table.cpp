#include "sim/network/import/topology_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/text.h"

namespace crosstile {
namespace {

/// One field is a title, unless it is a layer that was written with another separator.
bool is_title(const CsvRow& row) {
    if (row.fields.size() > 1 || row.number(0)) {
        return false;
    }
    for (const char separator : {',', ';', '\t', ' '}) {
        const CsvRow parts{row.origin, split(row.fields[0], separator)};
        if (parts.numbers() >= 3 && parts.numbers() + 2 >= parts.fields.size()) {
            throw InputError(row.origin, "expected the same separator as in the other rows, got " +
                                             in_quotes(row.fields[0]));
        }
    }
    return true;
}

bool is_footer(const CsvRow& row) {
    return row.fields.size() < 4 &&
           (row.numbers() == 0 || row.fields[0].find(':') != std::string::npos);
}

bool is_units(const CsvRow& row) {
    const std::string first = plain_heading(row.fields[0]);
    return row.numbers() == 0 && (first.empty() || first == "unit" || first == "units");
}

bool is_total(const std::vector<CsvRow>& rows, std::size_t name_field) {
    const std::vector<std::string>& last = rows.back().fields;
    const std::string name = name_field < last.size() ? plain_heading(last[name_field]) : "";
    if (name != "total" && name != "sum" && name != "grandtotal") {
        return false;
    }
    for (std::size_t field = name_field + 1; field < rows.back().fields.size(); ++field) {
        double sum = 0;
        for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
            sum += rows[row].number(field).value_or(0);
        }
        if (rows.back().number(field).value_or(sum) != sum) {
            return false;
        }
    }
    return true;
}

/// One that names every size, even as a comment; or else the first row with several fields, if it
/// has no sizes.
std::vector<CsvRow>::iterator find_header(std::vector<CsvRow>& rows) {
    const auto data = std::find_if(rows.begin(), rows.end(), [](const CsvRow& row) {
        return !row.is_comment() && row.numbers() >= 3;
    });
    auto header = std::find_if(rows.begin(), data, [](const CsvRow& row) {
        return !row.is_comment() && names_every_size(row);
    });
    if (header == data) {
        header = std::find_if(rows.begin(), data, names_every_size);
    }
    if (header == data) {
        header = std::find_if(rows.begin(), data, [](const CsvRow& row) {
            return !row.is_comment() && row.fields.size() >= 4;
        });
    }
    return header == data || header->number(1) || header->number(2) || header->number(3)
               ? rows.end()
               : header;
}

}  // namespace

TopologyTable read_topology_table(const std::filesystem::path& file,
                                  std::vector<std::string>& assumptions) {
    TopologyTable table{.rows = read_csv(file)};
    std::vector<CsvRow>& rows = table.rows;
    const auto commented = std::count_if(rows.begin(), rows.end(), [](const CsvRow& row) {
        return row.is_comment() && row.numbers() >= 3;
    });
    if (commented > 0) {
        assumptions.push_back(fmt::format(
            "Rows that start with # are comments, and {} of them look like layers.", commented));
    }
    std::erase_if(rows, [](const CsvRow& row) { return !row.is_comment() && is_title(row); });
    if (const auto header = find_header(rows); header != rows.end()) {
        table.header = *header;
        rows.erase(rows.begin(), header + 1);
    }
    std::erase_if(rows, [](const CsvRow& row) { return row.is_comment(); });
    if (!table.header.fields.empty()) {
        rows.erase(rows.begin(), std::find_if_not(rows.begin(), rows.end(), is_units));
        while (!rows.empty() && is_footer(rows.back())) {
            rows.pop_back();
        }
    }
    if (rows.empty()) {
        throw InputError({file.string()},
                         "expected rows of a SCALE-Sim or NeuroSim topology, but found none");
    }
    table.columns = find_columns(table.header, rows);
    if (const std::size_t name = table.columns.find(Column::name).value_or(0);
        rows.size() > 1 && is_total(rows, name)) {
        assumptions.push_back(fmt::format("The last row, {}, is taken as a sum and not as a layer.",
                                          in_quotes(rows.back().fields[name])));
        rows.pop_back();
    }
    return table;
}

}  // namespace crosstile
