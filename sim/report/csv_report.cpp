#include "sim/report/csv_report.h"

#include <set>

#include "sim/io/csv_field.h"
#include "sim/io/text.h"
#include "sim/report/columns.h"

namespace crosstile {
namespace {

std::string csv_text(std::string text) { return csv_field(std::move(text), ",;"); }

std::string csv_cell(const Json& value) {
    if (value.is_array() && !value.empty() && value[0].is_object()) {  // keys with their shares
        std::vector<std::string> keys;
        for (const Json& lever : value) {
            keys.push_back(lever["key"]);
        }
        return csv_text(joined(keys, " | "));
    }
    if (value.is_array() && !value.empty() && value[0].is_string()) {
        return csv_text(joined(value.get<std::vector<std::string>>(), " | "));
    }
    if (value.is_string()) {
        return csv_text(value.get<std::string>());
    }
    return value.is_array() || value.is_null() ? format_field("", value) : value.dump();
}

}  // namespace

std::string csv_of(const Json& records, std::vector<std::string> columns) {
    const bool takes_all = columns.empty();
    std::set<std::string> seen;
    std::vector<Json> rows;
    for (const Json& record : records) {
        for (const auto& field : rows.emplace_back(flattened(record)).items()) {
            if (takes_all && seen.insert(field.key()).second) {
                columns.push_back(field.key());
            }
        }
    }
    std::string text = joined(columns, ",") + "\n";
    for (const Json& row : rows) {
        for (const std::string& column : columns) {
            text.append(csv_cell(row.value(column, Json())))
                .append(&column == &columns.back() ? "\n" : ",");
        }
    }
    return text;
}

Json summary_record(const Json& report) {
    Json record;
    for (const char* field :
         {"schema", "version", "workload", "mode", "task", "batch", "steps", "seed"}) {
        record[field] = report[field];
    }
    record.update(report["total"]);
    record["assumptions"] = report["assumptions"];
    return record;
}

std::string csv_report(const Json& report, const std::vector<std::string>& columns) {
    Json records = report["layers"];
    records.push_back(summary_record(report));
    records.back()["name"] = "total";
    for (Json& record : records) {
        record = columns.empty() ? record : column_values(record);
    }
    return csv_of(records, columns);
}

}  // namespace crosstile
