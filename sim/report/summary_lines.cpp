#include "sim/report/summary_lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/quantity_text.h"
#include "sim/io/text.h"
#include "sim/report/columns.h"
#include "sim/report/generation_json.h"

namespace crosstile {
namespace {

using Lines = SummaryLines;

/// The parts that are not zero, largest first. Those that are not shown are summed, so that the
/// line adds up.
std::string breakdown(const Json& parts, double whole, Dimension dimension, bool shows_all) {
    std::vector<std::pair<double, std::string>> sorted;
    for (const auto& [name, value] : parts.items()) {
        if (value > 0.0) {
            sorted.emplace_back(value.get<double>(), in_words(name));
        }
    }
    std::sort(sorted.rbegin(), sorted.rend());
    constexpr std::size_t most_parts = 4;
    while (!shows_all && sorted.size() > most_parts) {
        const double smallest = sorted.back().first;
        sorted.pop_back();
        sorted.back() = {sorted.back().first + smallest, "the rest"};
    }
    const double to_base = dimension == Dimension::area ? 1e-6 : 1.0;  // areas are in mm²
    std::vector<std::string> texts;
    texts.reserve(sorted.size());
    for (const auto& [value, name] : sorted) {
        texts.push_back(fmt::format("{} {} ({:.1f}%)", name,
                                    format_quantity(value * to_base, dimension),
                                    100 * value / whole));
    }
    return format_quantity(whole * to_base, dimension) + ": " + joined(texts);
}

std::string bottleneck_text(const Json& use) {
    const auto layer = use["layer"].get<std::string>();
    return fmt::format("the {} {}{}, for {:.0f}% of the run", in_words(use["kind"]),
                       use["name"].get<std::string>(),
                       layer.empty() ? "" : " (layer " + printable(layer) + ")",
                       100 * use["share"].get<double>());
}

std::string levers_text(const Json& levers, const char* whole) {
    std::vector<std::string> texts;
    for (const Json& lever : levers) {
        if (texts.empty() || (texts.size() < 4 && lever["share"] >= 0.05)) {
            texts.push_back(fmt::format("{} ({:.0f}%{}; {} it)", lever["key"].get<std::string>(),
                                        100 * lever["share"].get<double>(),
                                        texts.empty() ? whole : "",
                                        lever["direction"].get<std::string>()));
        }
    }
    return joined(texts);
}

void add_work(const Json& total, Lines& lines) {
    const Json sums = column_values(total);
    const auto count = [&](const char* name) {
        return with_commas(sums[name].get<std::int64_t>());
    };
    lines.emplace_back("Tile mat-vecs",
                       fmt::format("{}, plus {} retries and {} transfer reads", count("matvecs"),
                                   count("retry_matvecs"), count("transfer_matvecs")));
    if (sums["rank_one_updates"] > 0 || sums["transfer_updates"] > 0) {
        lines.emplace_back(
            "Tile updates",
            fmt::format("{} rank-one updates, {} transfer writes, {} pulses",
                        count("rank_one_updates"), count("transfer_updates"), count("pulses")));
    }
    const auto on_digital_tiles = sums["digital_tile_macs"].get<std::int64_t>();
    lines.emplace_back(
        "MACs",
        fmt::format("{} on tiles, {} remaining digital MACs; {} in hardware, counting whole arrays",
                    with_commas(sums["analog_macs"].get<std::int64_t>() +
                                sums["pulsed_macs"].get<std::int64_t>() + on_digital_tiles),
                    with_commas(sums["digital_macs"].get<std::int64_t>() - on_digital_tiles),
                    format_quantity(total["hardware_macs"], Dimension::none)));
    lines.emplace_back(
        "Peripheral ops",
        fmt::format("{} noise management, {} bound management, {} optimizer, {} other digital",
                    count("noise_management_ops"), count("bound_management_ops"),
                    count("optimizer_ops"), count("digital_ops")));
    lines.emplace_back(
        "Tiles",
        fmt::format("{} for {} weights, {} extra tiles for the optimizer; clusters: {}, chips: {}",
                    count("tiles"), count("weights"), count("optimizer_tiles"), count("clusters"),
                    count("chips")));
    if (total["stages"] > 1) {
        lines.emplace_back("Stages",
                           fmt::format("{}, on {} tiles", count("stages"), count("used_tiles")));
    }
}

void add_search(const Json& report, Lines& lines) {
    const Json& search = report["search"];
    std::string text = fmt::format(
        "for {}: {} mappings estimated, {} simulated", search["objective"].get<std::string>(),
        with_commas(search["estimated_mappings"]), with_commas(search["simulated_mappings"]));
    if (search.contains("default_latency_s")) {
        text += fmt::format("; the default mapping takes {} and {}{}",
                            format_quantity(search["default_latency_s"], Dimension::time),
                            format_quantity(search["default_energy_j"], Dimension::energy),
                            report["task"] == "training" ? " for a step" : "");
    }
    lines.emplace_back("Search", text);
}

std::string ends_text(const Json& ends) {
    const auto area = [&](const char* field) {
        return format_quantity(ends[field].get<double>() * 1e-6, Dimension::area);
    };
    return fmt::format("{} to {} and {} to {}",
                       format_quantity(ends["energy_low_j"], Dimension::energy),
                       format_quantity(ends["energy_high_j"], Dimension::energy),
                       area("area_low_mm2"), area("area_high_mm2"));
}

void add_ranges(const Json& total, Summary& summary) {
    const bool has_interval = total.contains("interval");
    if (has_interval) {
        summary.answer.emplace_back(
            "80% interval",
            ends_text(total["interval"]) + ", from the measured errors of the arrays' parts alone");
    }
    if (total.contains("energy_low_j")) {
        (has_interval ? summary.details : summary.answer)
            .emplace_back("Range", ends_text(total) +
                                       ", with every figure that has a range at one end of it");
    }
}

std::string duration_text(double seconds) {
    for (const auto& [name, length] :
         {std::pair{"year", 365 * 86400.0}, {"day", 86400.0}, {"hour", 3600.0}, {"minute", 60.0}}) {
        if (seconds >= length) {
            const std::string number = fmt::format("{:.3g}", seconds / length);
            return fmt::format("{} {}{}", number, name, number == "1" ? "" : "s");
        }
    }
    return format_quantity(seconds, Dimension::time);
}

void add_wear(const Json& total, Lines& lines) {
    const Json arrays = total.value("endurance", Json::object());
    for (const auto& [array, wear] : arrays.items()) {
        lines.emplace_back(
            array == "fast" ? "Wear, fast" : "Wear, weights",
            fmt::format("{:.3g} pulses per device and sample in {}; {:.3g} pulses last {} samples, "
                        "or {} at this rate",
                        wear["pulses_per_device_and_sample"].get<double>(),
                        printable(wear["layer"].get<std::string>()),
                        wear["endurance_pulses"].get<double>(),
                        format_quantity(wear["lifetime_samples"], Dimension::none),
                        duration_text(wear["lifetime_s"])));
    }
}

std::string latency_text(const Json& report) {
    const Json& sampling = report["sampling"];
    const auto latency = report["total"]["latency_s"].get<double>();
    std::string text = format_quantity(latency, Dimension::time);
    if (sampling["untimed_steps"] > 0) {
        text += fmt::format(" ± {:.2f}%, from a sample of the steps",
                            100 * (sampling["latency_high_s"].get<double>() / latency - 1));
    }
    return text;
}

void add_cost(const Json& report, bool has_details, Lines& lines) {
    const Json& total = report["total"];
    lines.emplace_back("Latency", latency_text(report));
    lines.emplace_back("Energy", breakdown(total["energy_by_component_j"], total["energy_j"],
                                           Dimension::energy, has_details));
    lines.emplace_back("Area", breakdown(total["area_by_component_mm2"], total["area_mm2"],
                                         Dimension::area, has_details));
}

void add_speed(const Json& report, Lines& lines) {
    const Json& total = report["total"];
    // A language model's own lines give its tokens a second.
    const std::string samples =
        total.contains("decoding")
            ? ""
            : format_quantity(total["samples_per_s"], Dimension::none) + " samples/s, ";
    lines.emplace_back("Throughput",
                       fmt::format("{}{:.3g} TOPS, {:.3g} TOPS/W, {:.3g} TOPS/mm²", samples,
                                   total["tops"].get<double>(), total["tops_per_w"].get<double>(),
                                   total["tops_per_mm2"].get<double>()));
    lines.emplace_back("Mean power", format_quantity(total["mean_power_w"], Dimension::power));
    lines.emplace_back(
        "Peak power",
        fmt::format("{} over {}", format_quantity(total["peak_power_w"], Dimension::power),
                    format_quantity(report["config"]["power.window"], Dimension::time)));
    if (!total["limits"].empty()) {
        lines.emplace_back("Limited by", levers_text(total["limits"], " of the critical path"));
    }
}

/// Devices that do not last are part of the answer.
void add_early_wear(const Json& report, Lines& lines) {
    if (!report["total"].value("wears_out", false)) {
        return;
    }
    const Json& arrays = report["total"]["endurance"];
    const auto first = std::min_element(
        arrays.begin(), arrays.end(),
        [](const Json& a, const Json& b) { return a["lifetime_s"] < b["lifetime_s"]; });
    lines.emplace_back("Wears out",
                       fmt::format("the {} of {}, in {} at this rate; endurance.life asks for {}",
                                   first.key() == "fast" ? "fast array" : "weights",
                                   printable(first->at("layer").get<std::string>()),
                                   duration_text(first->at("lifetime_s")),
                                   duration_text(report["config"]["endurance.life"])));
}

void add_resource_lines(const Json& total, Lines& lines) {
    if (total["static_energy_j"] > 0.0) {
        lines.emplace_back("Static energy",
                           breakdown(total["static_by_component_j"], total["static_energy_j"],
                                     Dimension::energy, true));
    }
    std::vector<std::string> memories;
    for (const auto& [name, use] : total["memory"].items()) {
        if (use["capacity_bytes"] > 0) {
            memories.push_back(
                fmt::format("{} {} of {} at {}", in_words(name),
                            format_quantity(use["used_bytes"], Dimension::size),
                            format_quantity(use["capacity_bytes"], Dimension::size),
                            format_quantity(use["bytes_per_s"], Dimension::bandwidth)));
        }
    }
    lines.emplace_back("Memory", joined(memories));
    if (total.contains("bottleneck")) {
        lines.emplace_back("Busiest", bottleneck_text(total["bottleneck"]));
    }
    if (!total["energy_limits"].empty()) {
        lines.emplace_back("Energy goes by", levers_text(total["energy_limits"], " of the energy"));
    }
}

void add_compilation(const Json& total, Lines& lines) {
    std::vector<std::string> traffic;
    for (const auto& [name, use] : total["memory"].items()) {
        const auto size = [&use = use](const char* field) {
            return format_quantity(use[field], Dimension::size);
        };
        if (use["bytes_per_s"] > 0.0) {
            traffic.push_back(fmt::format("{}: feature maps {} / {} and weights {} / {}",
                                          in_words(name), size("feature_map_read_bytes"),
                                          size("feature_map_written_bytes"),
                                          size("weight_read_bytes"), size("weight_written_bytes")));
        }
    }
    lines.emplace_back("Read / written", joined(traffic));
    std::vector<std::string> cycles;
    for (const auto& [name, count] : total["cycles"].items()) {
        if (count > 0.0) {
            cycles.push_back(in_words(name) + " " + format_quantity(count, Dimension::none));
        }
    }
    lines.emplace_back("Cycles", joined(cycles));
    std::vector<std::string> operators;
    for (const auto& [name, count] : total["digital_operators"].items()) {
        operators.push_back(count.dump() + " " + name);
    }
    lines.emplace_back(
        "Passes",
        fmt::format("{} before fusing and {} after; on digital cores: {}",
                    total["passes_before_fusing"].dump(), total["passes_after_fusing"].dump(),
                    operators.empty() ? "only the layers' sums and biases" : joined(operators)));
    if (total["weights_compression_ratio"] > 0.0) {
        lines.emplace_back("Weights",
                           fmt::format("compression ratio {:.3f}",
                                       total["weights_compression_ratio"].get<double>()));
    }
}

std::string score_text(const Json& record) {
    std::vector<std::string> parts;
    if (record.contains("accuracy")) {
        parts.push_back(fmt::format("accuracy {:.2f}%", 100 * record["accuracy"].get<double>()));
        if (record.contains("accuracy_std")) {
            parts.back() += fmt::format(" ± {:.2f}", 100 * record["accuracy_std"].get<double>());
        }
    }
    if (record.contains("loss")) {
        parts.push_back(fmt::format("loss {:.4g}", record["loss"].get<double>()));
        if (record.contains("loss_std")) {
            parts.back() += fmt::format(" ± {:.2g}", record["loss_std"].get<double>());
        }
    }
    if (record.contains("perplexity")) {
        parts.push_back(fmt::format("perplexity {:.4g}", record["perplexity"].get<double>()));
    }
    return parts.empty() ? "no labelled test set" : joined(parts);
}

void add_values(const Json& report, Lines& lines) {
    const Json sums = column_values(report["total"]);
    lines.emplace_back("Values", fmt::format("{} zero vectors skipped, {} outputs left clipped",
                                             with_commas(sums["skipped_matvecs"]),
                                             with_commas(sums["clipped_outputs"])));
    for (const Json& point : report.value("curve", Json::array())) {
        const std::string cost =
            point["latency_s"] == 0
                ? "off the chip"
                : fmt::format("after {} and {}",
                              format_quantity(point["energy_j"], Dimension::energy),
                              format_quantity(point["latency_s"], Dimension::time));
        lines.emplace_back(
            fmt::format("Epoch {:.4g}", point["epoch"].get<double>()),
            fmt::format("training loss {:.4g}; test: {}; {}", point["training_loss"].get<double>(),
                        score_text(point), cost));
    }
}

void add_scores(const Json& report, Summary& summary) {
    if (report["total"].contains("loss")) {
        summary.answer.emplace_back("Test set", score_text(report["total"]));
    }
    for (const Json& point : report.value("drift", Json::array())) {
        const std::string age = duration_text(point["time_s"]);
        if (point["time_s"] > 0.0 && point.contains("loss")) {
            summary.answer.emplace_back("After " + age, score_text(point));
        }
        summary.details.emplace_back(
            "Compensation",
            fmt::format("of the drift after {} took {} and {}", age,
                        format_quantity(point["compensation_energy_j"], Dimension::energy),
                        format_quantity(point["compensation_latency_s"], Dimension::time)));
    }
}

}  // namespace

std::string in_words(std::string name) {
    std::replace(name.begin(), name.end(), '_', ' ');
    return name;
}

Summary summarise(const Json& report, bool has_details) {
    Summary summary;
    add_scores(report, summary);
    if (report["total"].contains("decoding")) {
        add_generation_lines(report, summary);
    }
    add_cost(report, has_details, summary.answer);
    add_ranges(report["total"], summary);
    add_speed(report, summary.answer);
    add_early_wear(report, summary.answer);

    Lines& lines = summary.work;
    add_work(report["total"], lines);
    if (report.contains("search")) {
        add_search(report, lines);
    }
    const Json fits = report.value("device_fit", Json::object());
    for (const auto& [key, fit] : fits.items()) {
        lines.emplace_back(
            "Device fit",
            fmt::format("{}: RMS residual {:.2g}% of the conductance range, step noise {:.0f}%",
                        key, 100 * fit["residual"].get<double>(),
                        100 * fit.value("step_noise", 0.0)));
    }
    if (report["mode"] == "functional") {
        add_values(report, lines);
    }

    add_resource_lines(report["total"], summary.details);
    add_wear(report["total"], summary.details);
    add_compilation(report["total"], summary.details);
    if (!has_details) {
        summary.details.clear();
    }
    return summary;
}

}  // namespace crosstile
