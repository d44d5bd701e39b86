#include "sim/cli/run_setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "sim/cli/generation_setup.h"
#include "sim/cli/token_input.h"
#include "sim/io/limits.h"

namespace crosstile {
namespace {

void read_data(const Arguments& arguments, Task task, const Graph& graph, FunctionalSetup& setup) {
    if (!arguments.dataset.empty()) {
        setup.test = read_dataset(arguments.dataset, SplitName::test);
        if (task == Task::training) {
            setup.training = read_dataset(arguments.dataset, SplitName::training);
        }
        if (!(task == Task::training ? setup.training : setup.test)) {
            throw InputError({arguments.dataset},
                             task == Task::training
                                 ? "no training data: expected train-images-idx3-ubyte.gz, "
                                   "data_batch_1.bin or train_x.npy"
                                 : "no test data: expected t10k-images-idx3-ubyte.gz, "
                                   "test_batch.bin or test_x.npy");
        }
    } else if (!arguments.inputs.empty() && graph.tokens) {
        setup.test = read_prompts(arguments, graph);
        return;
    } else if (!arguments.inputs.empty()) {
        Split split;
        for (const std::string& file : arguments.inputs) {
            Samples& samples = split.inputs.emplace_back(read_samples(file));
            const Shape& whole =
                graph.tensors[graph.inputs[std::min(split.inputs.size(), graph.inputs.size()) - 1]]
                    .type.shape;
            // A model that was exported for a fixed batch takes that many as one sample.
            if (graph.has_batch_axis && whole[0] > 1 && samples.count % whole[0] == 0 &&
                samples.shape == Shape(whole.begin() + 1, whole.end())) {
                samples.count /= whole[0];
                samples.shape = whole;
            }
            split.count = samples.count;
        }
        if (!arguments.target.empty()) {
            split.targets = read_samples(arguments.target);
        } else if (task == Task::training) {
            throw InputError({"--input"}, "training needs --target too; or use --task inference");
        }
        setup.training = task == Task::training ? std::optional(split) : std::nullopt;
        setup.test = std::move(split);
        setup.shuffles = false;
    }
    for (std::optional<Split>* split : {&setup.training, &setup.test}) {
        if (split->has_value()) {
            Split& held = split->value();
            check_split(held, graph, !arguments.dataset.empty());
            held.count = std::min(held.count, arguments.samples.value_or(held.count));
        }
    }
}

std::int64_t count_steps(const Arguments& arguments, const RunOptions& options) {
    if (!options.samples_per_epoch) {
        if (arguments.epochs) {
            throw InputError({"--epochs"},
                             "needs --dataset, --input or --samples, for the size of an epoch");
        }
        return arguments.steps.value_or(1);
    }
    const std::int64_t per_epoch = ceil_div(*options.samples_per_epoch, options.batch);
    const std::int64_t steps =
        arguments.steps.value_or(arguments.epochs || options.task == Task::inference
                                     ? arguments.epochs.value_or(1) * per_epoch
                                     : 1);
    if (steps > limits::steps) {
        throw InputError({"--epochs"},
                         fmt::format("makes {} steps, past the limit of {}", steps, limits::steps));
    }
    if (options.task == Task::inference && options.mode == Mode::functional && steps > per_epoch) {
        throw InputError(
            {arguments.steps ? "--steps" : "--epochs"},
            fmt::format("inference goes through its data once, which takes {} steps", per_epoch));
    }
    return steps;
}

}  // namespace

Task task_of(const Arguments& arguments, const Config& config) {
    if (names_language_model(arguments)) {
        return arguments.task.value_or(Task::inference);
    }
    const bool has_no_labels = !arguments.inputs.empty() && arguments.target.empty();
    if (trains_off_chip(config.analog)) {  // whose training has values, but no cost on this chip
        return arguments.mode == Mode::timing
                   ? Task::inference
                   : arguments.task.value_or(has_no_labels ? Task::inference : Task::training);
    }
    return arguments.task.value_or(!has_optimizer(config.analog) || has_no_labels ? Task::inference
                                                                                  : Task::training);
}

RunSetup set_up_run(const Arguments& arguments, Task task, const Graph& graph) {
    if (task == Task::inference && !(arguments.checkpoint.empty() && arguments.resume.empty())) {
        throw InputError({arguments.resume.empty() ? "--checkpoint" : "--resume"},
                         "is for training; inference takes --weights");
    }
    RunSetup setup{.functional = {.keeps_outputs = !arguments.output.empty(),
                                  .measures_errors = arguments.measures_errors,
                                  .save_profile = arguments.save_profile,
                                  .checkpoint = arguments.checkpoint,
                                  .checkpoint_every = arguments.checkpoint_every,
                                  .resume = arguments.resume}};
    setup.functional.programmings = arguments.programmings;
    read_data(arguments, task, graph, setup.functional);
    const std::optional<Split>& data =
        task == Task::training ? setup.functional.training : setup.functional.test;
    const std::int64_t usual_batch =
        !arguments.inputs.empty() && data ? data->count : graph.batch.value_or(1);
    setup.options = {
        .task = task,
        .mode = arguments.mode,
        .batch = arguments.batch.value_or(usual_batch),
        .samples_per_epoch = data ? std::optional(data->count) : arguments.samples,
        .seed = static_cast<std::uint64_t>(arguments.seed.value_or(0)),
        .threads = static_cast<int>(std::min<std::int64_t>(
            arguments.threads.value_or(1), std::max(std::thread::hardware_concurrency(), 2U)))};
    setup.options.is_language_model = graph.tokens.has_value();
    setup.options.steps = count_steps(arguments, setup.options);
    return setup;
}

}  // namespace crosstile
