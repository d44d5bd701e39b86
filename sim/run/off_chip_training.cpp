#include "sim/run/off_chip_training.h"

#include <fmt/format.h>

#include "sim/values/values_ahead.h"

namespace crosstile {

RunOptions options_of_chip(const Config& config, const RunOptions& options,
                           const FunctionalSetup& setup) {
    if (config.analog.weights.weight_slices > 1) {
        throw InputError(config.origin_of("mapping.weight_slices"),
                         "mapping.weight_slices: hardware-aware training does not slice weights; "
                         "train without slices, and give the result to --weights");
    }
    RunOptions chip = options;
    chip.task = Task::inference;
    const std::int64_t samples = setup.test ? setup.test->count : options.batch;
    chip.samples_per_epoch = samples;
    chip.steps = ceil_div(samples, options.batch);
    return chip;
}

OffChipTraining::OffChipTraining(const Target& target, NetworkState& state,
                                 const RunOptions& options)
    : target_(target),
      state_(state),
      program_(make_unplaced_program(target, Task::training, options.batch)),
      values_(target, program_, state, options.seed) {
    state.start_hardware_aware_training();
}

void OffChipTraining::run(Job job, Account& account,
                          const std::function<void(ProgramValues&)>& connect) {
    values_.restart(job.batch);
    connect(values_);
    account.steps += job.steps;
    ValuesAhead(target_, values_, state_, std::move(job)).finish();
}

void OffChipTraining::add_note(RunReport& report, const RunOptions& training) {
    report.assumptions.insert(
        report.assumptions.begin(),
        fmt::format("Hardware-aware training runs off the chip, so its {} steps are not costed. "
                    "The costs are the chip's, for inference with the trained network on {} "
                    "samples, without the compiler passes that only inference allows.",
                    training.steps, report.options.samples_per_epoch.value_or(0)));
}

}  // namespace crosstile
