#include "sim/report/generation_json.h"

#include <fmt/format.h>

#include "sim/io/quantity_text.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Null for a phase without tokens.
Json quotient(double dividend, double divisor) {
    return divisor > 0 ? Json(dividend / divisor) : Json();
}

Json phase_json(const GenerationPhase& phase) {
    const auto tokens = static_cast<double>(phase.tokens);
    Json json{{"tokens", phase.tokens},
              {"latency_s", phase.latency.value()},
              {"energy_j", phase.energy.sum().value()},
              {"tokens_per_s", quotient(tokens, phase.latency.value())},
              {"energy_per_token_j", quotient(phase.energy.sum().value(), tokens)},
              {"cache_read_bytes", phase.cache_read_bytes},
              {"cache_written_bytes", phase.cache_written_bytes},
              {"simulated_tokens", phase.simulated_tokens},
              {"extrapolated", phase.simulated_tokens < phase.tokens}};
    if (phase.long_burst > 0) {
        json["long_bursts"] = {{"tokens", phase.long_burst}, {"lag_s", phase.burst_lag.value()}};
    }
    for (const Count count : {Count::matvecs, Count::analog_macs, Count::digital_macs,
                              Count::digital_ops, Count::buffer_bytes, Count::dram_bytes}) {
        json[std::string(name_of(count))] = phase.counts[count];
    }
    phase.energy.for_each([&](std::string_view name, Joules energy) {
        json["energy_by_component_j"][std::string(name)] = energy.value();
    });
    return json;
}

std::string size_text(const Json& bytes) { return format_quantity(bytes, Dimension::size); }

void add_phase_lines(const std::string& name, const Json& phase, const std::string& time,
                     Summary& summary) {
    summary.answer.emplace_back(
        name, fmt::format("{}, {} tokens/s, {} a token", time,
                          format_quantity(phase["tokens_per_s"], Dimension::none),
                          format_quantity(phase["energy_per_token_j"], Dimension::energy)));
    summary.details.emplace_back(
        "Cache traffic",
        fmt::format("{} read and {} written in {}", size_text(phase["cache_read_bytes"]),
                    size_text(phase["cache_written_bytes"]), lower_case(name)));
}

}  // namespace

void add_generation(Json& json, const GenerationReport& report, std::int64_t sequences) {
    const Generation& generation = report.generation;
    const bool has_prompt = generation.prompt > 0;
    json["prompt"] = generation.prompt;
    json["generate"] = generation.passes + (has_prompt ? 1 : 0);
    json["total"]["prefill"] = phase_json(report.prefill);
    Json& decoding = json["total"]["decoding"] = phase_json(report.decoding);
    decoding["time_to_first_token_s"] = has_prompt ? Json(report.prefill.latency.value()) : Json();
    decoding["time_per_token_s"] =
        quotient(report.decoding.latency.value(), static_cast<double>(generation.passes));
    decoding["cache_positions"] = sequences * generation.length();
    std::int64_t bytes = 0;
    for (const auto& held : report.cache_bytes) {
        bytes += held.second;
    }
    decoding["cache_bytes"] = bytes;
    decoding["cache_bytes_by_memory"] = report.cache_bytes;
    if (!report.expert_shares.empty()) {
        json["expert_shares"] = report.expert_shares;
    }
    if (!report.generated.empty()) {
        json["generated_tokens"] = report.generated;
    }
}

void add_generation_lines(const Json& report, Summary& summary) {
    const Json& decoding = report["total"]["decoding"];
    const auto time = [&](const char* field) {
        return format_quantity(decoding[field], Dimension::time);
    };
    SummaryLines& lines = summary.answer;
    if (const Json& prefill = report["total"]["prefill"]; prefill["tokens"] > 0) {
        add_phase_lines("Prefill", prefill, time("time_to_first_token_s") + " to the first token",
                        summary);
    }
    if (decoding["tokens"] > 0) {
        add_phase_lines("Decoding", decoding, time("time_per_token_s") + " a token", summary);
    }
    std::vector<std::string> places;
    for (const auto& [name, bytes] : decoding["cache_bytes_by_memory"].items()) {
        places.push_back(in_words(name) + " " + size_text(bytes));
    }
    if (!places.empty()) {
        lines.emplace_back(
            "Cache", fmt::format("{} after {} positions: {}", size_text(decoding["cache_bytes"]),
                                 with_commas(decoding["cache_positions"]), joined(places)));
    }
    for (const Json& tokens : report.value("generated_tokens", Json::array())) {
        lines.emplace_back(
            "Generated",
            fmt::format("{}", fmt::join(tokens.get<std::vector<std::int64_t>>(), " ")));
    }
}

}  // namespace crosstile
