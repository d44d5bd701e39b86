#include "sim/import/topology_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"

namespace crosstile {
namespace {

std::string plain_heading(const std::string& heading) {
    std::string plain = bare_name(heading);
    std::erase(plain, ' ');
    if (plain.size() > 1 && plain.ends_with('s')) {
        plain.pop_back();
    }
    return plain == "layer" || plain == "name" || plain == "l" ? "layername" : plain;
}

/// Where each of SCALE-Sim's columns is, if the header names each exactly once. Some of its own
/// files have wrong headings, and those go by position.
std::vector<std::size_t> columns_by_heading(const CsvRow& header) {
    std::vector<std::string> headings(header.fields.size());
    std::transform(header.fields.begin(), header.fields.end(), headings.begin(), plain_heading);
    for (const char* form :
         {"layername ifmapheight ifmapwidth filterheight filterwidth channel numfilter stride",
          "layername m n k"}) {
        const std::vector<std::string> wanted = split(form, ' ');
        std::vector<std::size_t> columns;
        for (const std::string& name : wanted) {
            if (std::count(headings.begin(), headings.end(), name) == 1) {
                columns.push_back(static_cast<std::size_t>(
                    std::find(headings.begin(), headings.end(), name) - headings.begin()));
            }
        }
        if (columns.size() == wanted.size()) {
            return columns;
        }
    }
    return {};
}

void reorder(CsvRow& row, const std::vector<std::size_t>& columns) {
    std::vector<std::string> fields;
    fields.reserve(row.fields.size());
    for (const std::size_t column : columns) {
        fields.push_back(column < row.fields.size() ? row.fields[column] : "");
    }
    for (std::size_t column = 0; column < row.fields.size(); ++column) {
        if (std::count(columns.begin(), columns.end(), column) == 0) {
            fields.push_back(row.fields[column]);
        }
    }
    row.fields = std::move(fields);
}

bool is_total(const std::vector<CsvRow>& rows) {
    const std::string name = plain_heading(rows.back().fields[0]);
    return rows.size() > 1 &&
           (name == "total" || name == "total:" || name == "sum" || name == "grandtotal");
}

}  // namespace

std::string keep_layer_rows(std::vector<CsvRow>& rows, std::vector<std::string>& assumptions) {
    // Titles have one field. The header is the first row with several, if it has no numbers.
    std::erase_if(rows, [](const CsvRow& row) {
        return (row.fields.size() == 1 && !row.number(0)) || row.is_comment();
    });
    const auto header = std::find_if(rows.begin(), rows.end(),
                                     [](const CsvRow& row) { return row.fields.size() >= 4; });
    std::string first_heading;
    if (header != rows.end() && !header->number(1) && !header->number(2) && !header->number(3)) {
        const std::vector<std::size_t> columns = columns_by_heading(*header);
        first_heading = columns.empty() ? lower_case(header->fields[0]) : "layer";
        rows.erase(rows.begin(), header + 1);
        for (CsvRow& row : rows) {
            reorder(row, columns);
        }
    }
    if (!rows.empty() && is_total(rows)) {
        assumptions.push_back(fmt::format("The last row, {}, is taken as a sum and not as a layer.",
                                          in_quotes(rows.back().fields[0])));
        rows.pop_back();
    }
    return first_heading;
}

}  // namespace crosstile
