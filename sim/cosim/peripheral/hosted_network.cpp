#include "sim/cosim/peripheral/hosted_network.h"

#include <limits>

#include "sim/io/text.h"

namespace crosstile {
namespace {

/// As in `simulate`, passes beside the main one take their steps from ranges of their own.
constexpr std::int64_t first_calibration_step = -(std::int64_t{1} << 32U);
constexpr std::int64_t first_test_step = std::int64_t{1} << 32U;

/// The image's files go when LOAD ends, but saving weights reads those that no layer holds.
void keep_frozen_values(Graph& graph) {
    for (Parameter& parameter : graph.parameters) {
        if (!parameter.trainable && parameter.load && !parameter.is_missing) {
            parameter.load = [values = parameter.load()] { return values; };
        }
    }
}

RunOptions options_of(const ImageSettings& settings, Mode mode, int threads) {
    return {.task = settings.task,
            .mode = mode,
            .batch = settings.batch,
            .seed = settings.seed,
            .threads = threads};
}

}  // namespace

HostedNetwork::HostedNetwork(const UnpackedImage& image, const Config& config, Mode mode,
                             int threads, const RunHooks& hooks)
    : config_(config),
      options_(options_of(image.settings(), mode, threads)),
      graph_(prepare_graph(image.settings().workload, config, options_.task)),
      runner_(graph_, config, options_, hooks),
      age_(config.drift_times.front()) {
    if (graph_.tokens) {
        throw InputError(graph_.origin,
                         "the accelerator runs no language model with a cache or experts");
    }
    if (trains()) {
        if (graph_.targets.size() != 1) {
            throw InputError(graph_.origin,
                             "a job has one set of targets, so the network must have one loss");
        }
        keep_frozen_values(graph_);
        training_.pass = &runner_.add_pass(Task::training);
        inference_.next_step = first_test_step;
    }
    inference_.pass = &runner_.add_pass(Task::inference);
    if (mode == Mode::timing) {
        runner_.assume_activity();
        return;
    }
    runner_.load_values(false);
    awaits_calibration_ = config.calibration.samples > 0;
}

void HostedNetwork::settle_devices() {
    if (runner_.state() != nullptr && !awaits_calibration_ && config_.has_device_that_drifts()) {
        runner_.age(age_);
    }
}

void HostedNetwork::age(double seconds) {
    age_ = seconds;
    settle_devices();
}

void HostedNetwork::calibrate(const Split& split) {
    if (!std::exchange(awaits_calibration_, false)) {
        return;
    }
    runner_.state()->observe_ranges();
    Account aside{.is_aside = true};
    const std::int64_t next_step = std::exchange(inference_.next_step, first_calibration_step);
    run(inference_, split, std::min(config_.calibration.samples, split.count), 0, aside,
        [](ProgramValues&, const SampleOrder&) {});
    inference_.next_step = next_step;
    runner_.state()->calibrate();
    settle_devices();
}

void HostedNetwork::run(Course& course, const Split& split, std::int64_t samples,
                        double learning_rate, Account& account, const Connect& connect) {
    is_running_ = true;
    course.next_step += runner_.run_samples(
        *course.pass, samples, {.first_step = course.next_step, .learning_rate = learning_rate},
        account, [&](ProgramValues& values, const Stretch& stretch) {
            const SampleOrder order = [&stretch](std::int64_t sample) {
                return stretch.first_sample + sample;
            };
            feed_inputs(values, graph_, &split, order, {});
            connect(values, order);
        });
    is_running_ = false;
}

std::vector<float> HostedNetwork::infer(const Split& split) {
    calibrate(split);
    std::vector<FloatArray> outputs(graph_.outputs.size(), FloatArray{{0}});
    run(inference_, split, split.count, 0, account_,
        [&](ProgramValues& values, const SampleOrder&) {
            for (std::size_t index = 0; index < outputs.size(); ++index) {
                values.stream_of(graph_.outputs[index])
                    .sinks.emplace_back([&, index](std::int64_t, const float* sample) {
                        append_sample(outputs[index], graph_.tensors[graph_.outputs[index]].type,
                                      sample);
                    });
            }
        });
    std::vector<float> results;
    for (std::int64_t sample = 0; sample < split.count; ++sample) {
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            const std::int64_t words = graph_.tensors[graph_.outputs[index]].type.elements();
            if (runner_.state() != nullptr) {
                const auto first = outputs[index].values.begin() + sample * words;
                results.insert(results.end(), first, first + words);
            } else {  // timing mode computed none, and NaN keeps anyone from taking these for
                      // results
                results.insert(results.end(), static_cast<std::size_t>(words),
                               std::numeric_limits<float>::quiet_NaN());
            }
        }
    }
    return results;
}

double HostedNetwork::train(const Split& split, double learning_rate) {
    calibrate(split);
    double sum = 0;
    run(training_, split, split.count, learning_rate, account_,
        [&](ProgramValues& values, const SampleOrder& order) {
            feed_targets(values, graph_, &split, order, {});
            watch_losses(values, graph_, [&](std::int64_t, double loss) { sum += loss; });
        });
    if (!std::isfinite(sum)) {
        throw Divergence("the loss is NaN or infinite");
    }
    return runner_.state() != nullptr ? sum / static_cast<double>(split.count)
                                      : std::numeric_limits<double>::quiet_NaN();
}

HostedNetwork::Targets HostedNetwork::targets() const {
    for (const Node& node : graph_.nodes) {
        if (trains() && node.op->is_loss()) {
            return {graph_.tensors[node.inputs[1]].type.elements(), node.op->name() != "mse"};
        }
    }
    return {};
}

std::int64_t HostedNetwork::tiles() const {
    std::int64_t tiles = 0;
    for (const MappedMatrix& matrix : runner_.target().mapping.matrices) {
        tiles += matrix.tiles();
    }
    return tiles;
}

RunReport HostedNetwork::report() const {
    RunReport report = runner_.report(account_);
    report.assumptions.emplace_back(
        "The host's DMA, the time between jobs, calibration and drift compensation are outside the "
        "totals.");
    if (runner_.state() != nullptr && !runner_.state()->drawn.empty()) {
        report.warnings.push_back(
            "the workload has no values for these parameters, so they were drawn at random: " +
            joined(runner_.state()->drawn));
    }
    return report;
}

void HostedNetwork::save_weights(const std::filesystem::path& folder) const {
    if (runner_.state() == nullptr || !trains() || is_running_) {
        throw std::runtime_error(
            "weights can be saved between the jobs of a network that trains in functional mode");
    }
    std::filesystem::create_directories(folder);
    OutputFolder output(folder);
    runner_.state()->save(output);
    output.commit();
}

void HostedNetwork::save_profile(const std::filesystem::path& file) const {
    if (runner_.state() == nullptr || is_running_) {
        throw std::runtime_error(
            "a profile can be saved between the jobs of a network in functional mode");
    }
    RunOptions measured = options_;
    measured.steps = trains() ? training_.next_step : inference_.next_step;
    crosstile::save_profile(file, runner_.target(), *runner_.state(), measured);
}

}  // namespace crosstile
