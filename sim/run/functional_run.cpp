#include "sim/run/functional_run.h"

#include <fmt/format.h>

#include "models/analog/product.h"
#include "sim/io/text.h"
#include "sim/run/conductance_files.h"
#include "sim/run/off_chip_training.h"
#include "sim/run/programmings.h"
#include "sim/values/checkpoint.h"
#include "sim/values/feeding.h"
#include "sim/values/memory_need.h"
#include "sim/values/profile.h"
#include "sim/values/schedule.h"
#include "sim/values/value_notes.h"

namespace crosstile {
namespace {

enum class Use { data = -3, shuffle = -4, augmentation = -7 };

/// Passes that do not train take their step numbers, and so their noise, from ranges of their own.
constexpr std::int64_t steps_of_pass(std::int64_t pass) { return (pass + 1) << 32; }

const Split* held(const std::optional<Split>& split) { return split ? &*split : nullptr; }

KeptValues kept_by(const FunctionalSetup& setup, const RunOptions& options) {
    const std::int64_t run = options.batch * (options.task == Task::training ? 1 : options.steps);
    const std::int64_t tested = setup.test ? setup.test->count : run;
    const std::int64_t results = options.task == Task::training ? tested : std::min(tested, run);
    return {setup.measures_errors, !setup.checkpoint.empty(), setup.keeps_outputs ? results : 0};
}

class FunctionalRun {
public:
    FunctionalRun(const Graph& graph, const Config& config, const RunOptions& options,
                  const FunctionalSetup& setup, const RunHooks& hooks)
        : graph_(graph),
          config_(config),
          options_(options),
          setup_(setup),
          runner_(graph, config, is_aware() ? options_of_chip(config, options, setup) : options,
                  hooks),
          main_(runner_.add_pass(runner_.options().task)),
          inference_(trains() && !is_aware() ? runner_.add_pass(Task::inference) : main_),
          state_(load_values()) {
        if (is_aware()) {
            check_memory(graph_, config_, options_, kept_by(setup_, options_),
                         off_chip_.emplace(runner_.target(), state_, options).program());
        }
    }

    FunctionalResult run() {
        if (!trains()) {
            state_.start_input_ranges();
        }
        if (config_.calibration.samples > 0 && setup_.resume.empty()) {
            calibrate();
        }
        trains() ? train() : infer();
        test_devices();
        add_layer_measures(result_.report, runner_.target(), state_, errors_);
        add_value_notes(result_.report, config_, state_, setup_, options_.task);
        add_saved_range_notes(result_.report, runner_.target());
        if (setup_.save_weights != nullptr) {
            state_.save(*setup_.save_weights);
        }
        if (!setup_.save_profile.empty()) {
            save_profile(setup_.save_profile, runner_.target(), state_, runner_.options());
        }
        return std::move(result_);
    }

private:
    NetworkState& load_values() {
        check_memory(graph_, config_, options_, kept_by(setup_, options_), main_.program);
        return runner_.load_values(setup_.measures_errors);
    }

    [[nodiscard]] bool trains() const { return options_.task == Task::training; }
    [[nodiscard]] bool is_aware() const { return trains() && trains_off_chip(config_.analog); }
    [[nodiscard]] RandomKey key_for(Use use) const { return RandomKey(options_.seed).with(use); }

    void add_output_sinks(ProgramValues& values, const Stretch& stretch, Scorer& scorer,
                          bool keeps_outputs) {
        for (std::size_t index = 0; index < graph_.outputs.size(); ++index) {
            values.stream_of(graph_.outputs[index])
                .sinks.emplace_back(
                    [&, index, keeps_outputs](std::int64_t sample, const float* results) {
                        const Tensor& output = graph_.tensors[graph_.outputs[index]];
                        if (!are_finite(results, output.type.elements())) {
                            throw Divergence(
                                fmt::format("the output {} of sample {} is NaN or infinite",
                                            in_quotes(output.name), stretch.first_sample + sample));
                        }
                        if (index == 0) {
                            scorer.add(stretch.first_sample + sample, results);
                        }
                        if (keeps_outputs) {
                            append_sample(result_.outputs[index], output.type, results);
                        }
                    });
        }
    }

    /// Inference on the first `count` samples.
    Score evaluate(const Split* split, std::int64_t count, std::int64_t first_step,
                   Account& account, bool is_result) {
        Scorer scorer(graph_, split);
        std::vector<ProgramValues::Error>& errors = inference_.values.value().errors;
        errors.assign(is_result && setup_.measures_errors ? graph_.layers.size() : 0, {});

        for (std::size_t index = 0;
             is_result && setup_.keeps_outputs && index < graph_.outputs.size(); ++index) {
            result_.outputs.resize(graph_.outputs.size());
            result_.outputs[index] = {graph_.tensors[graph_.outputs[index]].type.shape};
            result_.outputs[index].shape.insert(result_.outputs[index].shape.begin(), 0);
        }
        runner_.run_samples(
            inference_, count, {.first_step = first_step}, account,
            [&](ProgramValues& values, const Stretch& stretch) {
                feed_inputs(
                    values, graph_, split,
                    [&stretch](std::int64_t sample) { return stretch.first_sample + sample; },
                    key_for(Use::data));
                add_output_sinks(values, stretch, scorer, is_result && setup_.keeps_outputs);
            });
        if (is_result) {
            errors_ = errors;
        }
        return scorer.score();
    }

    /// A pass that is no part of the reported cost, of the trace or of the profile.
    Score evaluate_aside(const Split* split, std::int64_t count, std::int64_t pass,
                         bool is_result) {
        std::vector<std::pair<Recorder*, Recorder::Sums>> kept;
        for (NetworkState::Matrix& matrix : state_.matrices) {
            for (Recorder& recorder : matrix.recorders) {
                kept.emplace_back(&recorder, recorder.sums);
            }
        }
        Account aside{.is_aside = true};
        const Score score = evaluate(split, count, steps_of_pass(pass), aside, is_result);
        for (const auto& [recorder, sums] : kept) {
            recorder->sums = sums;
        }
        return score;
    }

    void calibrate() {
        state_.observe_ranges();
        const Split* split = held(setup_.training ? setup_.training : setup_.test);
        evaluate_aside(
            split,
            std::min(config_.calibration.samples, split == nullptr ? INT64_MAX : split->count), -2,
            false);
        state_.calibrate();
    }

    DriftPoint age_tiles(double seconds) { return crosstile::age_tiles(runner_, seconds); }

    /// What follows the run proper: drift after training, and further programmings.
    void test_devices() {
        RunReport& report = result_.report;
        const std::int64_t after_training = setup_.test ? setup_.test->count : options_.batch;
        const TestPass test = [&](std::int64_t pass) {
            return evaluate_aside(held(setup_.test), trains() ? after_training : report.samples,
                                  pass, false);
        };
        if (config_.has_device_that_drifts() && report.drift.empty()) {
            add_drift_after_training(report, runner_, test);
        }
        if (setup_.save_conductances != nullptr) {
            save_conductances(*setup_.save_conductances, runner_.target(), state_);
        }
        if (setup_.programmings) {
            add_programmings(report, runner_, *setup_.programmings, test);
        }
    }

    void infer() {
        const bool drifts = config_.has_device_that_drifts();
        const RunOptions& chip = runner_.options();
        const std::int64_t count =
            std::min(chip.steps * chip.batch, chip.samples_per_epoch.value_or(INT64_MAX));
        std::vector<DriftPoint> drift;
        if (drifts) {
            drift.push_back(age_tiles(config_.drift_times[0]));
        }
        Account account;
        const Score score = evaluate(held(setup_.test), count, 0, account, true);

        for (std::size_t index = 0; drifts && index < config_.drift_times.size(); ++index) {
            if (index > 0) {
                drift.push_back(age_tiles(config_.drift_times[index]));
            }
            drift.back().test = index == 0
                                    ? score
                                    : evaluate_aside(held(setup_.test), count,
                                                     static_cast<std::int64_t>(index), false);
        }

        result_.report = runner_.report(account);
        result_.report.score = score;
        result_.report.drift = drift;
    }

    void train_on(const Stretch& stretch, TrainingProgress& progress) {
        const Split* split = held(setup_.training);
        const auto permutation = shuffled(split != nullptr && setup_.shuffles ? split->count : 0,
                                          key_for(Use::shuffle).with(stretch.epoch));
        const SampleOrder order = [&](std::int64_t sample) {
            return permutation.empty()
                       ? stretch.first_sample + sample
                       : permutation[static_cast<std::size_t>(stretch.first_sample + sample)];
        };
        const auto connect = [&](ProgramValues& values) {
            feed_inputs(values, graph_, split, order, key_for(Use::data));
            if (split != nullptr && config_.training.augmentation.is_on()) {
                feed_augmented(values, graph_, *split, order, config_.training.augmentation,
                               key_for(Use::augmentation).with(stretch.epoch));
            }
            feed_targets(values, graph_, split, order, key_for(Use::data));
            watch_losses(values, graph_, [&](std::int64_t sample, double loss) {
                if (!std::isfinite(loss)) {
                    throw Divergence("the loss is NaN or infinite");
                }
                progress.loss_sum += loss;
                progress.first_loss += stretch.first_step == 0 && sample < stretch.batch
                                           ? loss / static_cast<double>(stretch.batch)
                                           : 0.0;
            });
        };
        progress.loss_samples += stretch.steps * stretch.batch;
        state_.schedule_factor = schedule_factor(config_, stretch.epoch);
        const Job job{.first_step = stretch.first_step,
                      .steps = stretch.steps,
                      .batch = stretch.batch,
                      .learning_rate = scheduled_rate(config_, stretch.epoch),
                      .on_step_done = [this](std::int64_t step) { steps_done_ = step + 1; },
                      .on_progress = runner_.hooks().progress_of(stretch, options_.steps)};
        if (off_chip_) {
            off_chip_->run(job, progress.account, connect);
        } else {
            runner_.run(main_, job, progress.account, connect);
        }
    }

    /// Puts what hardware-aware training has learnt on the tiles, as a run with --weights would.
    void program_chip() {
        state_.program_aware_weights();
        if (config_.calibration.samples > 0) {
            calibrate();
        }
    }

    CurvePoint measure(const TrainingProgress& progress) {
        const Account& account = progress.account;
        const std::int64_t per_epoch = options_.samples_per_epoch
                                           ? ceil_div(*options_.samples_per_epoch, options_.batch)
                                           : options_.steps;
        CurvePoint point{static_cast<double>(account.steps) / static_cast<double>(per_epoch),
                         account.steps,
                         scheduled_rate(config_, (account.steps - 1) / per_epoch),
                         progress.loss_sum / static_cast<double>(progress.loss_samples),
                         {},
                         is_aware() ? Joules() : runner_.bill(account).energy.sum(),
                         account.elapsed};
        state_.refresh_exact_weights();
        if (is_aware()) {
            program_chip();
            if (account.steps == options_.steps && setup_.checkpoint.empty()) {
                return point;  // the inference that follows tests it
            }
            state_.age(config_.drift_times[0]);
        }
        if (setup_.test || setup_.keeps_outputs || setup_.measures_errors) {
            point.test =
                evaluate_aside(held(setup_.test), setup_.test ? setup_.test->count : options_.batch,
                               account.steps, true);
        }
        return point;
    }

    void train_to_end(TrainingProgress& progress) {
        const std::int64_t every = setup_.checkpoint_every.value_or(options_.steps);
        for (steps_done_ = progress.account.steps; steps_done_ < options_.steps;) {
            const std::int64_t pause = std::min(options_.steps, (steps_done_ / every + 1) * every);
            const Stretch stretch =
                stretch_from(steps_done_, pause, options_.batch, options_.samples_per_epoch);
            train_on(stretch, progress);
            if (stretch.ends_epoch) {
                progress.curve.push_back(measure(progress));
                progress.loss_sum = 0;
                progress.loss_samples = 0;
            }
            if (!setup_.checkpoint.empty() && (stretch.ends_epoch || steps_done_ == pause)) {
                save_checkpoint(setup_.checkpoint, runner_.target(), options_, progress, state_);
            }
        }
        if (progress.loss_samples > 0) {
            progress.curve.push_back(measure(progress));
        }
    }

    void train() {
        TrainingProgress progress =
            setup_.resume.empty()
                ? TrainingProgress()
                : load_checkpoint(setup_.resume, runner_.target(), options_, state_);
        if (progress.account.steps >= options_.steps) {
            throw InputError({setup_.resume.string()},
                             fmt::format("it has done {} steps already, and this run ends at {}; "
                                         "--steps and --epochs count from the start of training",
                                         progress.account.steps, options_.steps));
        }
        try {
            train_to_end(progress);
        } catch (const Divergence& error) {
            throw Divergence(
                fmt::format("training diverged in step {}: {}; try a lower optimizer.learning_rate",
                            steps_done_ + 1, error.what()));
        }
        if (is_aware()) {
            infer();
            progress.curve.back().test = result_.report.score;
            OffChipTraining::add_note(result_.report, options_);
        } else {
            result_.report = runner_.report(progress.account);
        }
        if (progress.has_other_costs) {
            result_.report.warnings.push_back(
                setup_.resume.string() +
                ": release 0.1 ran its first steps with other costs. They are priced anew, but "
                "keep their time, count "
                "their units as always on, and are missing from the units' loads; extend "
                "configs/0.1/ to go on with that release's costs");
        }
        result_.report.curve = progress.curve;
        result_.report.score = progress.curve.back().test;
        if (const double last = progress.curve.back().training_loss;
            last > 4 * progress.first_loss) {
            result_.report.warnings.push_back(
                fmt::format("training diverged: the loss rose from {:.3g} in the first step to a "
                            "mean of {:.3g}; try a lower optimizer.learning_rate",
                            progress.first_loss, last));
        }
    }

    const Graph& graph_;
    const Config& config_;
    const RunOptions& options_;
    const FunctionalSetup& setup_;
    Runner runner_;
    Runner::Pass& main_;
    Runner::Pass& inference_;
    NetworkState& state_;
    std::optional<OffChipTraining> off_chip_;
    std::vector<ProgramValues::Error> errors_;
    std::int64_t steps_done_ = 0;
    FunctionalResult result_;
};

}  // namespace

FunctionalResult run_functional(const Graph& graph, const Config& config, const RunOptions& options,
                                const FunctionalSetup& setup, const RunHooks& hooks) {
    check_memory(graph, config, options, kept_by(setup, options));
    return FunctionalRun(graph, config, options, setup, hooks).run();
}

}  // namespace crosstile
