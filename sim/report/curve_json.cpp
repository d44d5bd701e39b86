#include "sim/report/curve_json.h"

#include <fmt/format.h>

#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Without the digits that scaling added.
Json shortened_numbers(const std::vector<double>& values) {
    Json list = Json::array();
    for (const double value : values) {
        list.push_back(parse_number(fmt::format("{:.7g}", value)).value_or(0));
    }
    return list;
}

}  // namespace

Json curve_json(const CurveSummary& fit) {
    Json json{{"residual", fit.residual},
              {"read_noise", fit.read_noise},
              {"step_noise", fit.step_noise},
              {"lowest_conductance", fit.lowest},
              {"highest_conductance", fit.highest}};
    for (const std::string& file : fit.files) {
        json["files"].push_back(printable(file));
    }
    for (const ReplayedRamp& ramp : fit.ramps) {
        json["ramps"].push_back({{"direction", ramp.is_down ? "down" : "up"},
                                 {"pulses", ramp.pulses},
                                 {"measured", shortened_numbers(ramp.measured)},
                                 {"fitted", shortened_numbers(ramp.fitted)}});
    }
    return json;
}

}  // namespace crosstile
