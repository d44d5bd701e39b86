#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/io/quantity_text.h"
#include "sim/io/text.h"
#include "sim/report/explanation.h"
#include "sim/report/table_report.h"

namespace crosstile {
namespace {

std::string time_text(const Json& seconds) { return format_quantity(seconds, Dimension::time); }

/// The fields of an item that make one kind of product.
struct Product {
    const char* heading;
    std::string count;
    const char* unit;
    const char* result;
    const char* keys;
    Dimension dimension;
};

std::string product_lines(const Json& phase, const Product& product) {
    std::vector<Json> items(phase["items"].begin(), phase["items"].end());
    std::stable_sort(items.begin(), items.end(), [&](const Json& a, const Json& b) {
        return a[product.result] > b[product.result];
    });
    std::string text = fmt::format("  {}\n", product.heading);
    for (const Json& item : items) {
        if (item[product.count] > 0.0) {
            text += wrapped(
                fmt::format("    {:<16} {:>15} {:<18} × {:>8} = {:>8}  ", in_words(item["item"]),
                            with_commas(std::llround(item[product.count].get<double>())),
                            item[product.count + "_are"].get<std::string>(),
                            format_quantity(item[product.unit], product.dimension),
                            format_quantity(item[product.result], product.dimension)),
                joined(item[product.keys].get<std::vector<std::string>>()));
        }
    }
    return text;
}

std::string wait_lines(const Json& phase) {
    std::string text;
    for (const Json& wait : phase["waits"]) {
        const std::string other =
            fmt::format("{} ({})", printable(wait["layer"].get<std::string>()),
                        wait["phase"].get<std::string>());
        text += fmt::format("    {:>8}  {}\n", time_text(wait["time_s"]),
                            wait["for"] == "input"  ? "for input from " + other
                            : wait["for"] == "room" ? "for room, until " + other + " had read"
                                                    : "for " + other + " to finish");
    }
    text = text.empty() ? "  Never idle with work left\n" : "  Idle with work left\n" + text;
    std::vector<std::string> queues;
    for (const auto& [kind, time] : phase["queued_s"].items()) {
        queues.push_back(in_words(kind) + " " + time_text(time));
    }
    return queues.empty() ? text
                          : text + wrapped("  Queued, summed over transactions: ", joined(queues));
}

}  // namespace

std::string explanation_text(const Json& explanation) {
    std::string text =
        fmt::format("{}: {}, tiles: {}\n", printable(explanation["layer"].get<std::string>()),
                    explanation["op"].get<std::string>(), explanation["tiles"].dump());
    if (const auto into = explanation["folded_into"].get<std::string>(); !into.empty()) {
        text += fmt::format("It was folded into {}, which carries its cost.\n", printable(into));
    } else if (explanation["phases"].empty()) {
        text += "It moves no data and does no work.\n";
    }
    for (const Json& phase : explanation["phases"]) {
        text += fmt::format("\n{}: {} without static energy, over {}, busy for {}",
                            phase["phase"].get<std::string>(),
                            format_quantity(phase["energy_j"], Dimension::energy),
                            time_text(phase["latency_s"]), time_text(phase["busy_s"]));
        text += phase.contains("adc_bits")
                    ? fmt::format("; reads with {}-bit inputs and {}-bit outputs\n",
                                  phase["dac_bits"].dump(), phase["adc_bits"].dump())
                    : "\n";
        text += product_lines(phase, {"Energy", "events", "unit_energy_j", "energy_j",
                                      "energy_keys", Dimension::energy});
        text += product_lines(phase, {"Time, summed over units that work side by side", "rounds",
                                      "unit_time_s", "time_s", "time_keys", Dimension::time});
        text += wait_lines(phase);
    }
    text += explanation["keys"].empty() ? "" : "\nKeys and sources\n";
    for (const auto& [key, entry] : explanation["keys"].items()) {
        const std::string figure = entry.value("figure", "");
        text += wrapped(fmt::format("  {:<29} ", key),
                        printable(fmt::format("{}{}; {}", figure.empty() ? "" : figure + " = ",
                                              entry["value"].get<std::string>(),
                                              entry["source"].get<std::string>())));
    }
    return text;
}

}  // namespace crosstile
