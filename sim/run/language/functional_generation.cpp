#include "sim/run/language/functional_generation.h"

#include "models/analog/noise.h"
#include "sim/run/conductance_files.h"
#include "sim/run/language/generation_timer.h"
#include "sim/run/programmings.h"
#include "sim/values/memory_need.h"
#include "sim/values/token_values.h"
#include "sim/values/value_notes.h"

namespace crosstile {
namespace {

KeptValues kept_of_tokens(const Generation& generation, const FunctionalSetup& setup,
                          std::int64_t sequences) {
    const std::int64_t with_logits =
        generation.passes + (generation.scores_prompt
                                 ? generation.prompt
                                 : std::min<std::int64_t>(generation.prompt, 1));
    return {.exact_weights = setup.measures_errors,
            .output_samples = setup.keeps_outputs ? sequences * with_logits : 0,
            .cached_sequences = generation.passes > 0 ? sequences : 1};
}

TokenValues::Prompts prompts_of(const Graph& graph, const FunctionalSetup& setup,
                                std::uint64_t seed) {
    if (setup.test) {
        return [&ids = setup.test->inputs[0]](const Token& token) {
            return static_cast<std::int64_t>(ids.values[static_cast<std::size_t>(
                token.sequence * ids.shape[0] + token.position)]);
        };
    }
    constexpr std::int64_t data = -3;  // as other functional runs key their inputs
    return [key = RandomKey(seed).with(data),
            vocabulary = static_cast<std::uint64_t>(vocabulary_of(graph))](const Token& token) {
        return static_cast<std::int64_t>(key.with(token.sequence).bits(token.position) %
                                         vocabulary);
    };
}

class FunctionalGeneration {
public:
    FunctionalGeneration(const Graph& graph, const Config& config, const RunOptions& options,
                         const FunctionalSetup& setup, const RunHooks& hooks)
        : config_(config),
          setup_(setup),
          generation_(graph.tokens.value().generation),
          runner_(graph, config, options, hooks),
          timer_(runner_),
          program_(make_unplaced_program(runner_.target(), Task::inference, options.batch)),
          state_(load_values()),
          values_(runner_.target(), program_, state_, options.seed,
                  prompts_of(graph, setup, options.seed)) {}

    FunctionalResult run() {
        state_.start_input_ranges();
        if (config_.calibration.samples > 0) {
            calibrate();
        }
        std::vector<DriftPoint> drift;
        if (config_.has_device_that_drifts()) {
            drift.push_back(age_tiles(runner_, config_.drift_times[0]));
        }
        BlockRates prefill_rates;
        BlockRates decoding_rates;
        TokenValues::Result result = evaluate_with_rates(prefill_rates, decoding_rates);
        if (!setup_.save_profile.empty()) {
            save_profile(setup_.save_profile, runner_.target(), state_, runner_.options(),
                         result.routing.shares());
        }
        add_later_times(drift, result.score);

        RunReport report = timer_.run(result.routing, &prefill_rates, &decoding_rates);
        report.score = result.score;
        report.drift = drift;
        report.generation.value().generated = result.generated;
        if (setup_.save_conductances != nullptr) {
            save_conductances(*setup_.save_conductances, runner_.target(), state_);
        }
        if (setup_.programmings) {
            add_programmings(report, runner_, *setup_.programmings,
                             [this](std::int64_t pass) { return score_aside(pass); });
        }
        add_layer_measures(report, runner_.target(), state_, result.errors);
        add_notes(report);
        if (setup_.save_weights != nullptr) {
            state_.save(*setup_.save_weights);
        }
        FunctionalResult made{.report = std::move(report)};
        if (setup_.keeps_outputs) {
            made.outputs.push_back(std::move(result.logits));
        }
        return made;
    }

private:
    NetworkState& load_values() {
        check_memory(runner_.target().graph, config_, runner_.options(),
                     kept_of_tokens(generation_, setup_, runner_.options().batch), program_);
        return runner_.load_values(setup_.measures_errors);
    }

    /// Passes outside the totals take their noise from ranges of steps of their own.
    static std::int64_t first_step_of(std::int64_t pass) { return (pass + 1) << 32; }

    Score score_aside(std::int64_t pass) {
        return values_
            .evaluate({.sequences = runner_.options().batch,
                       .generation = generation_,
                       .first_step = first_step_of(pass)})
            .score;
    }

    /// On prompts, whose every position passes the head.
    void calibrate() {
        state_.observe_ranges();
        values_.evaluate(
            {.sequences = std::min(config_.calibration.samples, runner_.options().batch),
             .generation = {.prompt = std::max<std::int64_t>(generation_.prompt, 1),
                            .passes = 0,
                            .scores_prompt = true},
             .first_step = first_step_of(-2)});
        state_.calibrate();
    }

    void add_later_times(std::vector<DriftPoint>& drift, const Score& first) {
        if (drift.empty()) {
            return;
        }
        drift[0].test = first;
        for (std::size_t index = 1; index < config_.drift_times.size(); ++index) {
            drift.push_back(age_tiles(runner_, config_.drift_times[index]));
            if (first.perplexity) {
                drift.back().test = score_aside(static_cast<std::int64_t>(index));
            }
        }
    }

    /// The rates of the reads since the last call, which `totals` takes from the recorders.
    BlockRates take_rates(std::map<Recorder*, Recorder::Reads>& totals) {
        const Target& target = runner_.target();
        BlockRates rates(state_.matrices.size());
        for (std::size_t index = 0; index < rates.size(); ++index) {
            const MappedMatrix& matrix = target.mapping.matrices[index];
            for (std::size_t block = 0; block < matrix.blocks.size(); ++block) {
                Recorder& recorder = state_.matrices[index].recorders[block];
                rates[index].push_back(
                    recorder.rates(matrix.blocks[block].shape, target.parameters_of(matrix)));
                const Recorder::Reads reads = std::exchange(recorder.sums, {}).forward;
                Recorder::Reads& total = totals[&recorder];
                total = {.vectors = total.vectors + reads.vectors,
                         .skipped = total.skipped + reads.skipped,
                         .attempts = total.attempts + reads.attempts,
                         .load = total.load + reads.load};
            }
        }
        return rates;
    }

    /// It leaves the recorders with this pass's reads alone, for the profile.
    TokenValues::Result evaluate_with_rates(BlockRates& prefill, BlockRates& decoding) {
        std::map<Recorder*, Recorder::Reads> totals;
        take_rates(totals);
        totals.clear();
        TokenValues::Result result =
            values_.evaluate({.sequences = runner_.options().batch,
                              .generation = generation_,
                              .keeps_logits = setup_.keeps_outputs,
                              .measures_errors = setup_.measures_errors,
                              .on_prefill_done = [&] { prefill = take_rates(totals); },
                              .on_progress = runner_.hooks().on_progress});
        decoding = take_rates(totals);
        for (const auto& [recorder, reads] : totals) {
            recorder->sums.forward = reads;
        }
        return result;
    }

    void add_notes(RunReport& report) const {
        add_value_notes(report, config_, state_, setup_, Task::inference);
        add_saved_range_notes(report, runner_.target());
        report.assumptions.emplace_back(
            "Each tile is timed with the mean retries, zero vectors and load that its values had "
            "in "
            "the prefill, and in decoding; each token takes the experts that its values chose.");
        if (!report.generation.value().generated.empty()) {
            report.assumptions.emplace_back(
                "Generation is greedy, and goes on past an end-of-text token.");
        }
        if (report.drift.size() > 1 && !report.score.perplexity) {
            report.warnings.emplace_back(
                "drift.times: later times have no score; a perplexity needs prompts of at least "
                "two "
                "tokens, and no --generate");
        }
        if (!config_.computes_ahead) {
            report.warnings.emplace_back(
                "simulation.values_ahead: no effect, since a language model's values always come "
                "first");
        }
    }

    const Config& config_;
    const FunctionalSetup& setup_;
    Generation generation_;
    Runner runner_;
    GenerationTimer timer_;
    Program program_;
    NetworkState& state_;
    TokenValues values_;
};

}  // namespace

FunctionalResult run_functional_generation(const Graph& graph, const Config& config,
                                           const RunOptions& options, const FunctionalSetup& setup,
                                           const RunHooks& hooks) {
    vocabulary_of(graph);
    check_memory(graph, config, options,
                 kept_of_tokens(graph.tokens.value().generation, setup, options.batch));
    return FunctionalGeneration(graph, config, options, setup, hooks).run();
}

}  // namespace crosstile
