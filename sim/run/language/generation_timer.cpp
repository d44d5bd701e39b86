#include "sim/run/language/generation_timer.h"

#include <fmt/format.h>

#include "models/fabric/bridged_memory.h"
#include "sim/io/quantity_text.h"
#include "sim/io/text.h"
#include "sim/run/language/decoding.h"
#include "sim/run/language/prefill.h"
#include "sim/trace/account_sums.h"

namespace crosstile {
namespace {

GenerationPhase report_of(const Runner& runner, const PhaseResult& result) {
    const Account& account = result.account;
    if (account.samples == 0) {
        return {};
    }
    GenerationPhase phase{.tokens = account.samples,
                          .simulated_tokens = result.simulated_tokens,
                          .long_burst = result.long_burst,
                          .burst_lag = result.burst_lag,
                          .latency = account.elapsed,
                          .energy = runner.bill(account).energy,
                          .cache_read_bytes = result.cache_read_bytes,
                          .cache_written_bytes = result.cache_written_bytes};
    for (const auto& layer : account.layers) {
        phase.counts += layer[Phase::forward].counts;
    }
    return phase;
}

std::map<std::string, std::int64_t> cache_bytes_of(const Program& program) {
    std::map<std::string, std::int64_t> bytes;
    for (const Actor& actor : program.actors) {
        for (std::size_t site = 0; actor.cache && site < actor.cache->sites.size(); ++site) {
            const Region& region = actor.cache->sites[site].region;
            bytes[std::string(name_of(resource_kind_of(region.place)))] += region.bytes;
        }
    }
    return bytes;
}

void add_generation_notes(const Config& config, bool has_profile, RunReport& report) {
    const GenerationReport& own = report.generation.value();
    if (own.prefill.long_burst > 0) {
        report.warnings.push_back(fmt::format(
            "the prefill's time is an estimate, which can be off by a tenth or more: it was "
            "simulated in bursts of {} tokens, and their lag of {} was taken off; raise "
            "simulation.longest_prefill to simulate it without them",
            own.prefill.long_burst,
            format_quantity(own.prefill.burst_lag.value(), Dimension::time)));
    }
    if (own.decoding.simulated_tokens < own.decoding.tokens) {
        report.assumptions.push_back(fmt::format(
            "The decoding's time is extrapolated between simulated positions, from {} tokens for "
            "its {}; counts and dynamic energy are those of all. simulation.steady_state=false "
            "simulates every token.",
            with_commas(own.decoding.simulated_tokens), with_commas(own.decoding.tokens)));
        if (report.options.batch > 1) {
            report.warnings.emplace_back(
                "a batch's extrapolated decoding is an estimate: its static energy can be off by "
                "half, and its time by a few percent, if the sequences overlap otherwise than in "
                "the simulated passes; simulation.steady_state=false simulates every token");
        }
    }
    if (own.generation.passes > 0) {
        report.assumptions.emplace_back(
            "The host reads the logits from the DRAM, and takes no time to choose a token.");
    }
    const std::string key = "assume.expert_skew";
    std::erase_if(report.assumptions,
                  [&](const std::string& line) { return line.starts_with(key); });
    if (own.expert_shares.empty()) {
        if (config.origins.contains(key)) {
            report.warnings.push_back(key + ": no effect in this run, without experts");
        }
    } else if (report.options.mode == Mode::timing && !has_profile) {
        report.assumptions.push_back(
            fmt::format("Each token draws its experts on its own, by {} = {:g}; a functional run "
                        "or its profile "
                        "routes by values.",
                        key, config.language.expert_skew));
    }
    if (report.options.mode == Mode::functional &&
        config.language.attention_unit == AttentionUnit::tiles) {
        report.warnings.emplace_back(
            "attention.unit: tiles are charged for attention, but its values are not rounded to "
            "their widths; cache.bits rounds the keys and values");
    }
}

Routing assumed_routing(const Runner& runner) {
    const TokenModel& model = runner.target().graph.tokens.value();
    if (const std::optional<Profile>& profile = runner.profile()) {
        return draw_routing(model, runner.options().batch, profile->expert_shares,
                            runner.options().seed);
    }
    std::vector<std::vector<double>> shares;
    shares.reserve(model.mixtures.size());
    for (const Mixture& mixture : model.mixtures) {
        shares.push_back(skewed_shares(mixture, runner.target().config.language.expert_skew));
    }
    return draw_routing(model, runner.options().batch, shares, runner.options().seed);
}

}  // namespace

GenerationTimer::GenerationTimer(Runner& runner)
    : runner_(runner), model_(runner.target().graph.tokens.value()) {
    if (model_.generation.prompt > 0) {
        prefill_ = &runner.add_pass(make_prefill_program(runner.target(), runner.options().batch));
    }
    if (model_.generation.passes > 0) {
        decoding_ = &runner.add_pass(Task::inference);
    }
}

GenerationTimer::Phases GenerationTimer::time(const Routing& routing,
                                              const BlockRates* prefill_rates,
                                              const BlockRates* decoding_rates, bool is_aside) {
    Phases phases;
    const std::int64_t count = (prefill_ != nullptr ? 1 : 0) + (decoding_ != nullptr ? 1 : 0);
    std::int64_t done = 0;
    for (const bool is_prefill : {true, false}) {
        Runner::Pass* pass = is_prefill ? prefill_ : decoding_;
        if (pass == nullptr) {
            continue;
        }
        PhaseResult& result = is_prefill ? phases.prefill : phases.decoding;
        const PhaseSetup setup{
            .runner = runner_,
            .pass = *pass,
            .routing = routing,
            .rates = is_prefill ? prefill_rates : decoding_rates,
            .is_prefill = is_prefill,
            .is_aside = is_aside,
            .on_progress = runner_.hooks().progress_of({.first_step = done, .steps = 1}, count)};
        result = is_prefill ? time_prefill(TokenPhase(setup)) : time_decoding(TokenPhase(setup));
        add_times(phases.whole, {}, result.account, 1);
        add_work(phases.whole, result.account);
        phases.whole.samples += result.account.samples;
        phases.whole.steps += result.account.steps;
        ++done;
    }
    return phases;
}

RunReport GenerationTimer::run(const Routing& routing, const BlockRates* prefill_rates,
                               const BlockRates* decoding_rates) {
    const Phases phases = time(routing, prefill_rates, decoding_rates, false);
    RunReport report = runner_.report(phases.whole);
    report.extrapolated_steps = phases.decoding.extrapolated_steps;
    report.generation = {.generation = model_.generation,
                         .prefill = report_of(runner_, phases.prefill),
                         .decoding = report_of(runner_, phases.decoding),
                         .cache_bytes = cache_bytes_of(first_pass().program),
                         .expert_shares = routing.shares()};
    add_generation_notes(runner_.target().config, runner_.profile().has_value(), report);
    return report;
}

Bill GenerationTimer::bill(const Routing& routing) {
    return runner_.bill(time(routing, nullptr, nullptr, true).whole);
}

RunReport time_generation(Runner& runner) {
    GenerationTimer timer(runner);
    runner.assume_activity();
    return timer.run(assumed_routing(runner));
}

Bill bill_generation(Runner& runner) {
    GenerationTimer timer(runner);
    runner.assume_activity();
    return timer.bill(assumed_routing(runner));
}

}  // namespace crosstile
