#include "sim/report/html_report.h"

#include <algorithm>

#include "html_assets.h"
#include "sim/io/text.h"
#include "sim/report/columns.h"
#include "sim/report/table_report.h"

namespace crosstile {
namespace {

std::string html_text(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        if (letter == '&' || letter == '<' || letter == '>') {
            escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : "&gt;";
        } else {
            escaped += letter;
        }
    }
    return escaped;
}

/// Without a "<", no name in it can end the script element that holds it.
std::string script_data(const Json& json) {
    return joined(split(json.dump(-1, ' ', false, Json::error_handler_t::replace), '<'), "\\u003c");
}

Json table_data(const Json& report, const std::vector<std::string>& shown) {
    std::vector<std::string> columns = all_columns();
    const auto row_of = [&](const Json& record) {
        const Json values = column_values(record);
        Json row = Json::array();
        for (const std::string& column : columns) {
            row.push_back(values.value(column, Json()));
        }
        return row;
    };
    Json rows = Json::array();
    for (const Json& layer : report["layers"]) {
        rows.push_back(row_of(layer));
    }
    return {{"columns", columns},
            {"shown", shown.empty() ? default_columns(report) : shown},
            {"rows", std::move(rows)},
            {"total", row_of(report["total"])}};
}

Json floor_plan_data(const FloorPlanPicture& picture) {
    Json uses = Json::array();
    for (const FloorPlanPicture::Use& use : picture.uses) {
        uses.push_back(Json::array({use.name, use.share, use.layer ? Json(*use.layer) : Json()}));
    }
    return {{"tiles_per_chip", picture.tiles_per_chip},
            {"tiles_per_cluster", picture.tiles_per_cluster},
            {"mesh_size", picture.mesh_size},
            {"centre", picture.centre},
            {"clusters", picture.clusters},
            {"uses", std::move(uses)}};
}

Json pipeline_data(const PipelinePicture& picture) {
    Json lanes = Json::array();
    for (const PipelinePicture::Lane& lane : picture.lanes) {
        lanes.push_back({{"layer", lane.layer},
                         {"phase", name_of(lane.phase)},
                         {"step", lane.step},
                         {"edges", lane.edges}});
    }
    return {{"bin_s", picture.bin.value()},
            {"end_s", picture.end.value()},
            {"lanes", std::move(lanes)}};
}

/// Replaces each {{name}} of the page, and never looks inside what it has put in.
std::string filled_page(const std::map<std::string_view, std::string>& parts) {
    std::string page;
    std::string_view rest = html_assets::page;
    for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
        const std::size_t close = rest.find("}}", open);
        page.append(rest.substr(0, open)).append(parts.at(rest.substr(open + 2, close - open - 2)));
        rest.remove_prefix(close + 2);
    }
    return page.append(rest);
}

}  // namespace

std::string html_report(const Json& report, const RunReport& pictures,
                        const std::vector<std::string>& columns) {
    const PowerPicture& power = pictures.power;
    Json data{{"summary", Json::array()},
              {"table", table_data(report, columns)},
              {"floor_plan", floor_plan_data(pictures.floor_plan)},
              {"pipeline", pipeline_data(pictures.pipeline)},
              {"power",
               {{"bin_s", power.bin.value()},
                {"end_s", power.end.value()},
                {"mean_w", power.mean_watts},
                {"peak_w", power.peak_watts}}}};
    const Summary summary = summarise(report, true);
    for (const SummaryLines& lines : {summary.answer, summary.work, summary.details}) {
        for (const auto& [label, text] : lines) {
            data["summary"].push_back(Json::array({label, text}));
        }
    }
    for (const auto& [key, value] : report.items()) {
        if (key != "layers" && key != "passes") {
            data["report"][key] = value;
        }
    }
    return filled_page(
        {{"title", html_text(printable(report["workload"].get<std::string>()))},
         {"style", std::string(html_assets::style)},
         {"plain", html_text(table_report(report, {.columns = columns, .has_details = true}))},
         {"data", script_data(data)},
         {"script", std::string(html_assets::script)}});
}

}  // namespace crosstile
