#include "sim/report/repeated_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/text.h"

namespace crosstile {
namespace {

/// "layers.3.mlp" and "/layers.3/mlp" with a star for the 3.
std::string without_numbers(std::string name) {
    for (std::size_t dot = name.find('.'); dot != std::string::npos;
         dot = name.find('.', dot + 1)) {
        const std::size_t end =
            std::min(name.find_first_not_of("0123456789", dot + 1), name.size());
        if (end > dot + 1 && (end == name.size() || name[end] == '.' || name[end] == '/')) {
            name.replace(dot + 1, end - dot - 1, "*");
        }
    }
    return name;
}

bool adds_up(const std::string& column) {
    const std::array<std::string_view, 7> others{
        "utilization", "relative_error", "adc_bound", "reuse", "replicas", "folds", "cores"};
    return !column.ends_with("_s") && std::ranges::count(others, column) == 0;
}

Json joined_row(const std::vector<const Json*>& rows, const std::string& name) {
    Json row = *rows[0];
    row["name"] = fmt::format("{} ×{}", name, rows.size());
    for (const auto& [column, value] : row.items()) {
        if (!value.is_number()) {
            continue;
        }
        double sum = 0;
        for (const Json* each : rows) {
            sum += each->value(column, 0.0);
        }
        sum /= adds_up(column) ? 1.0 : static_cast<double>(rows.size());
        value = value.is_number_integer() ? Json(std::llround(sum)) : Json(sum);
    }
    return row;
}

}  // namespace

std::vector<Json> fold_repeated_rows(const std::vector<Json>& rows) {
    using Sort = std::tuple<std::string, Json, Json>;  // the name, operator and placement
    std::map<Sort, std::vector<const Json*>> alike;
    std::vector<Sort> order;
    for (const Json& row : rows) {
        const Sort sort{without_numbers(row["name"]), row["op"], row["placement"]};
        if (!alike.contains(sort)) {
            order.push_back(sort);
        }
        alike[sort].push_back(&row);
    }
    std::vector<Json> folded;
    folded.reserve(order.size());
    for (const Sort& sort : order) {
        const std::vector<const Json*>& own = alike[sort];
        folded.push_back(own.size() == 1 ? *own[0] : joined_row(own, std::get<0>(sort)));
    }
    return folded;
}

}  // namespace crosstile
