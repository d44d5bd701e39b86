#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "sim/io/text.h"
#include "sim/report/summary_lines.h"

namespace crosstile {
namespace {

bool is_assumed_rate(const std::string& line) { return line.starts_with("assume."); }

/// Only lines that are known to end in a list of names are cut, so that no other loses its point.
std::string with_short_list(const std::string& line) {
    constexpr std::array<std::string_view, 3> leads{
        "Cost figures without a published source: ",
        "technology.node and technology.supply do not scale these figures: ",
        "These parameters were drawn at random, as PyTorch draws them: "};
    constexpr std::size_t most_names = 2;
    for (const std::string_view lead : leads) {
        std::vector<std::string> names = split(line, ',');
        if (line.starts_with(lead) && names.size() > most_names + 1) {
            const std::size_t others = names.size() - most_names;
            names.resize(most_names);
            return fmt::format("{} and {} more.", joined(names, ","), others);
        }
    }
    return line;
}

}  // namespace

std::vector<std::string> assumption_lines(const Json& report, bool has_details) {
    auto all = report["assumptions"].get<std::vector<std::string>>();
    if (has_details) {
        return all;
    }
    const auto rates = std::ranges::count_if(all, is_assumed_rate);
    std::vector<std::string> lines;
    std::optional<std::size_t> of_rates;
    for (const std::string& line : all) {
        if (is_assumed_rate(line) && !of_rates) {
            of_rates = lines.size();
            lines.push_back(
                fmt::format("Timing mode has no values, so it assumes {} {}.",
                            rates == 1 ? "that" : fmt::format("{} rates, such as", rates),
                            line.substr(0, line.find(':'))));
        } else if (of_rates && line.find("rest on these rates") != std::string::npos) {
            lines[*of_rates] += " " + line;
        } else if (!is_assumed_rate(line)) {
            lines.push_back(with_short_list(line));
        }
    }
    return lines;
}

}  // namespace crosstile
