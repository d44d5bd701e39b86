#include "sim/report/columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/quantity_text.h"
#include "sim/io/text.h"

namespace crosstile {

Json column_values(const Json& layer) {
    Json values = flattened(layer);
    for (const Phase phase : every<Phase>()) {
        const std::string prefix(name_of(phase));
        Json record = layer[prefix];
        std::int64_t ops = 0;
        for (const char* kind : {"digital_ops", "digital_macs", "noise_management_ops",
                                 "bound_management_ops", "optimizer_ops"}) {
            ops += record[kind].get<std::int64_t>();
        }
        ops -= record["digital_tile_macs"].get<std::int64_t>();
        values[prefix + ".ops"] = record["ops"] = ops;
        for (const auto& [name, value] : record.items()) {
            if (value.is_number_integer()) {
                values[name] = values.value(name, std::int64_t{0}) + value.get<std::int64_t>();
            }
        }
    }
    return values;
}

std::vector<std::string> default_columns(const Json& report) {
    if (report["task"] == "inference") {
        const Json& layers = report["layers"];
        const bool has_errors = std::any_of(layers.begin(), layers.end(), [](const Json& layer) {
            return layer.contains("relative_error");
        });
        const Json& counts = report["total"]["forward"];
        const bool has_digital = counts["digital_tile_macs"] > 0;
        return split(
            std::string("name op tiles utilization forward.matvecs ") +
                (has_digital && counts["analog_macs"] == 0
                     ? ""
                     : "forward.retry_matvecs forward.analog_macs ") +
                (has_digital ? "forward.digital_tile_macs " : "") +
                "forward.ops forward.latency_s forward.stall_s forward.energy_j static_energy_j" +
                (has_errors ? " relative_error" : ""),
            ' ');
    }
    return split(
        "name tiles forward.matvecs forward.ops forward.latency_s forward.energy_j "
        "backward.matvecs backward.ops backward.latency_s backward.energy_j "
        "update.rank_one_updates update.ops update.latency_s "
        "update.energy_j static_energy_j",
        ' ');
}

std::vector<std::string> all_columns() {
    RunReport sample;
    LayerReport& layer = sample.layers.emplace_back();
    layer.relative_error = layer.adc_bound = 0.0;
    sample.uncertainty.emplace().layer_energy.fill({Joules()});
    const Json values = column_values(to_json(sample, Config())["layers"][0]);
    std::vector<std::string> names;
    for (const auto& field : values.items()) {
        names.push_back(field.key());
    }
    return names;
}

std::vector<std::string> parse_columns(const std::string& list) {
    const std::vector<std::string> known = all_columns();
    std::vector<std::string> columns;
    for (const std::string& given : split(list, ',')) {
        const std::string name = lower_case(trimmed(given));
        if (std::count(known.begin(), known.end(), name) == 0) {
            const std::string hint = suggestion(name, known);
            throw InputError({"--columns"},
                             "unknown column " + in_quotes(name) +
                                 (hint.empty() ? "; --list-columns shows them all" : hint));
        }
        columns.push_back(name);
    }
    if (std::count(columns.begin(), columns.end(), "name") == 0) {
        columns.insert(columns.begin(), "name");
    }
    return columns;
}

std::string format_field(const std::string& name, const Json& value) {
    if (value.is_string()) {
        return printable(value.get<std::string>());
    }
    if (value.is_array()) {
        std::vector<std::string> extents;
        for (const Json& extent : value) {
            extents.push_back(extent.dump());
        }
        return joined(extents, "x");
    }
    if (!value.is_number()) {
        return "";
    }
    const auto number = value.get<double>();
    if (name == "utilization" || name.ends_with("_error")) {
        return fmt::format("{:.{}f}%", 100 * number, number < 0.1 ? 2 : 1);
    }
    if (name.ends_with("_s") || name.ends_with("_j") || name.starts_with("energy_by")) {
        return format_quantity(number, name.ends_with("_s") ? Dimension::time : Dimension::energy);
    }
    if (value.is_number_integer() && number < 1e5) {
        return value.dump();
    }
    return format_quantity(number, Dimension::none);
}

}  // namespace crosstile
