#pragma once

#include "sim/io/datasets/samples.h"
#include "sim/io/npy.h"
#include "sim/report/run_report.h"
#include "sim/values/program_values.h"

namespace crosstile {

/// Which of the data a job's sample is.
using SampleOrder = std::function<std::int64_t(std::int64_t sample)>;

/// Without a split, inputs are uniform in [0, 1) and labels are uniform.
void feed_inputs(ProgramValues& values, const Graph& graph, const Split* split,
                 const SampleOrder& order, RandomKey key);
/// In place of the first input's feed. `key` is the epoch's. Throws InputError unless it has
/// images.
void feed_augmented(ProgramValues& values, const Graph& graph, const Split& split,
                    const SampleOrder& order, const Augmentation& augmentation, RandomKey key);
void feed_targets(ProgramValues& values, const Graph& graph, const Split* split,
                  const SampleOrder& order, RandomKey key);

/// Tells `see` each sample's mean loss, for each of the network's losses.
void watch_losses(ProgramValues& values, const Graph& graph,
                  const std::function<void(std::int64_t sample, double loss)>& see);

/// A permutation that is the same on every platform.
std::vector<std::int64_t> shuffled(std::int64_t count, RandomKey key);

/// Compares the first output with a split's targets, on the host.
class Scorer {
public:
    Scorer(const Graph& graph, const Split* split);

    void add(std::int64_t sample, const float* output);
    [[nodiscard]] Score score() const;

private:
    /// It overwrites `wanted`.
    void add_vector(const float* output, float* wanted);

    TensorType type_;
    const Samples* targets_;
    bool has_labels_;
    std::optional<std::int64_t> ignored_label_;
    bool is_binary_;
    bool is_squared_error_;
    std::vector<float> scratch_;
    double vectors_ = 0;
    double right_ = 0;
    double loss_ = 0;
};

/// Appends a sample in row-major order.
void append_sample(FloatArray& array, const TensorType& type, const float* values);

}  // namespace crosstile
