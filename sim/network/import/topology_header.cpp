#include "sim/network/import/topology_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/text.h"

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
    return row.numbers() == 0 && (first.empty() || first == "unit");
}

bool is_total(const std::vector<CsvRow>& rows) {
    const std::string name = plain_heading(rows.back().fields[0]);
    if (name != "total" && name != "total:" && name != "sum" && name != "grandtotal") {
        return false;
    }
    for (std::size_t field = 1; field < rows.back().fields.size(); ++field) {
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

/// One that names SCALE-Sim's columns; or else the first row with several fields, if it has no
/// sizes.
std::vector<CsvRow>::iterator find_header(std::vector<CsvRow>& rows) {
    const auto data = std::find_if(rows.begin(), rows.end(),
                                   [](const CsvRow& row) { return row.numbers() >= 3; });
    auto header = std::find_if(rows.begin(), data,
                               [](const CsvRow& row) { return !columns_by_heading(row).empty(); });
    if (header == data) {
        header = std::find_if(rows.begin(), data,
                              [](const CsvRow& row) { return row.fields.size() >= 4; });
    }
    return header == data || header->number(1) || header->number(2) || header->number(3)
               ? rows.end()
               : header;
}

}  // namespace

bool keep_layer_rows(std::vector<CsvRow>& rows, std::vector<std::string>& assumptions) {
    const auto commented = std::count_if(rows.begin(), rows.end(), [](const CsvRow& row) {
        return row.is_comment() && row.numbers() >= 3;
    });
    if (commented > 0) {
        assumptions.push_back(fmt::format(
            "Rows that start with # are comments, and {} of them look like layers.", commented));
    }
    std::erase_if(rows, [](const CsvRow& row) { return row.is_comment() || is_title(row); });
    bool has_names = false;
    if (const auto header = find_header(rows); header != rows.end()) {
        const std::vector<std::size_t> columns = columns_by_heading(*header);
        const auto mentions = [first = lower_case(header->fields[0])](const char* word) {
            return first.find(word) != std::string::npos;
        };
        has_names = !columns.empty() || ((mentions("layer") || mentions("name")) &&
                                         !mentions("height") && !mentions("length"));
        rows.erase(rows.begin(), std::find_if_not(header + 1, rows.end(), is_units));
        while (!rows.empty() && is_footer(rows.back())) {
            rows.pop_back();
        }
        for (CsvRow& row : rows) {
            reorder(row, columns);
        }
    }
    if (rows.size() > 1 && is_total(rows)) {
        assumptions.push_back(fmt::format("The last row, {}, is taken as a sum and not as a layer.",
                                          in_quotes(rows.back().fields[0])));
        rows.pop_back();
    }
    return has_names;
}

}  // namespace crosstile
