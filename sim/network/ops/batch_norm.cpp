#include "sim/network/ops/batch_norm.h"

#include <fmt/format.h>

#include <cmath>

#include "models/analog/simd.h"
#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

/// A list for each figure, so that loops over the channels are of vectors.
struct NormChannels {
    explicit NormChannels(std::size_t count)
        : sums(count),
          squares(count),
          gradients(count),
          correlations(count),
          means(count),
          inverse_deviations(count, 1.0F) {}

    [[nodiscard]] std::size_t size() const { return sums.size(); }

    std::vector<double> sums;
    std::vector<double> squares;
    std::vector<double> gradients;
    std::vector<double> correlations;
    std::vector<float> means;
    std::vector<float> inverse_deviations;
};

/// Calls visit(channel, place in the sample) for each element of the firings.
template <typename Visit>
CROSSTILE_INLINE void for_each_channel(Range firings, std::size_t channels, Visit visit) {
    for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
        const std::size_t first = static_cast<std::size_t>(firing) * channels;
#pragma omp simd
        for (std::size_t channel = 0; channel < channels; ++channel) {
            visit(channel, first + channel);
        }
    }
}

CROSSTILE_DISPATCH void add_moments(const float* x, Range firings, NormChannels& channels) {
    double* sums = channels.sums.data();
    double* squares = channels.squares.data();
    for_each_channel(firings, channels.size(), [=](std::size_t channel, std::size_t at) {
        const double value = x[at];
        sums[channel] += value;
        squares[channel] += value * value;
    });
}

CROSSTILE_DISPATCH void normalise_channels(const float* x, Range firings,
                                           const NormChannels& channels, const float* scale,
                                           const float* bias, float* y) {
    const float* means = channels.means.data();
    const float* inverses = channels.inverse_deviations.data();
    for_each_channel(firings, channels.size(), [=](std::size_t channel, std::size_t at) {
        y[at] = (x[at] - means[channel]) * inverses[channel] * scale[channel] + bias[channel];
    });
}

CROSSTILE_DISPATCH void add_correlations(const float* x, const float* dy, Range firings,
                                         NormChannels& channels) {
    const float* means = channels.means.data();
    const float* inverses = channels.inverse_deviations.data();
    double* gradients = channels.gradients.data();
    double* correlations = channels.correlations.data();
    for_each_channel(firings, channels.size(), [=](std::size_t channel, std::size_t at) {
        gradients[channel] += dy[at];
        correlations[channel] += dy[at] * ((x[at] - means[channel]) * inverses[channel]);
    });
}

/// `count` is that of a channel's elements in the whole batch.
CROSSTILE_DISPATCH void find_input_gradients(const float* x, const float* dy, Range firings,
                                             const NormChannels& channels, const float* scale,
                                             double count, float* dx) {
    const float* means = channels.means.data();
    const float* inverses = channels.inverse_deviations.data();
    const double* gradients = channels.gradients.data();
    const double* correlations = channels.correlations.data();
    for_each_channel(firings, channels.size(), [=](std::size_t channel, std::size_t at) {
        const float normalised = (x[at] - means[channel]) * inverses[channel];
        const double shared = (gradients[channel] + normalised * correlations[channel]) / count;
        dx[at] = scale[channel] * inverses[channel] * (dy[at] - static_cast<float>(shared));
    });
}

class BatchNormKernel : public DigitalKernel {
public:
    BatchNormKernel(const BatchNorm& op, KernelSetup setup)
        : op_(op),
          setup_(std::move(setup)),
          vectors_(op.firings()),
          channels_(static_cast<std::size_t>(op.output_type().width())) {}

    void forward_statistics(const Sample& sample, Range firings) override {
        if (starts_step(sample, firings)) {
            channels_ = NormChannels(channels_.size());
        }
        add_moments(sample.inputs[0], firings, channels_);
    }

    void forward(const Sample& sample, Range firings) override {
        if (starts_step(sample, firings)) {
            settle(static_cast<double>(sample.batch * vectors_));
        }
        normalise_channels(sample.inputs[0], firings, channels_, values_of(setup_, 0),
                           values_of(setup_, 1), sample.output);
    }

    void backward_statistics(const Sample& sample, Range firings) override {
        add_correlations(sample.inputs[0], sample.output_gradient, firings, channels_);
    }

    void backward(const Sample& sample, Range firings) override {
        for (std::size_t number = 0; starts_step(sample, firings) && number < channels_.size();
             ++number) {
            if (float* scale = gradient_of(setup_, 0)) {
                scale[number] += static_cast<float>(channels_.correlations[number]);
            }
            if (float* bias = gradient_of(setup_, 1)) {
                bias[number] += static_cast<float>(channels_.gradients[number]);
            }
        }
        if (sample.input_gradients[0] != nullptr) {
            find_input_gradients(sample.inputs[0], sample.output_gradient, firings, channels_,
                                 values_of(setup_, 0), static_cast<double>(sample.batch * vectors_),
                                 sample.input_gradients[0]);
        }
    }

private:
    static bool starts_step(const Sample& sample, Range firings) {
        return sample.index == 0 && firings.begin == 0;
    }

    void settle(double count) {
        for (std::size_t number = 0; number < channels_.size(); ++number) {
            float& running_mean = setup_.parameters[2]->values[number];
            float& running_variance = setup_.parameters[3]->values[number];
            double mean = running_mean;
            double variance = running_variance;
            if (setup_.task == Task::training) {
                mean = channels_.sums[number] / count;
                variance = std::max(channels_.squares[number] / count - mean * mean, 0.0);
                const double unbiased = variance * count / std::max(count - 1, 1.0);
                running_mean += static_cast<float>(op_.momentum() * (mean - running_mean));
                running_variance +=
                    static_cast<float>(op_.momentum() * (unbiased - running_variance));
            }
            channels_.means[number] = static_cast<float>(mean);
            channels_.inverse_deviations[number] =
                static_cast<float>(1 / std::sqrt(variance + op_.epsilon()));
        }
    }

    const BatchNorm& op_;
    KernelSetup setup_;
    std::int64_t vectors_;
    NormChannels channels_;
};

}  // namespace

Work BatchNorm::work(Task /*task*/) const {
    const std::int64_t width = type_.width();
    return {.forward = Ops{.add = 1, .multiply = 1}.times(width),
            .backward = Ops{.add = 2, .multiply = 2}.times(width),
            .forward_statistics = Ops{.add = 2, .multiply = 1}.times(width),
            .backward_statistics = Ops{.add = 2, .multiply = 1}.times(width)};
}

std::unique_ptr<Kernel> BatchNorm::make_kernel(const KernelSetup& setup) const {
    return std::make_unique<BatchNormKernel>(*this, setup);
}

TensorId add_batch_norm(GraphBuilder& builder, TensorId input, std::size_t channel_axis,
                        const std::vector<ParameterId>& parameters, double epsilon,
                        double momentum) {
    input = stream_along(builder, input, channel_axis);
    const TensorType type = builder.type(input);
    for (const ParameterId id : parameters) {
        const Parameter& parameter = builder.graph().parameters[id];
        if (element_count(parameter.shape) != type.width()) {
            throw ShapeError(fmt::format("{} {} does not fit {} channels", parameter.name,
                                         shape_text(parameter.shape), type.width()));
        }
    }
    return builder.add_node(std::make_shared<BatchNorm>(type, epsilon, momentum), {input},
                            parameters);
}

}  // namespace crosstile
