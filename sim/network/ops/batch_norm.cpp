#include "sim/network/ops/batch_norm.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

class BatchNormKernel : public DigitalKernel {
public:
    BatchNormKernel(const BatchNorm& op, KernelSetup setup)
        : op_(op),
          setup_(std::move(setup)),
          vectors_(op.firings()),
          channels_(static_cast<std::size_t>(op.output_type().width())) {}

    void forward_statistics(const Sample& sample, Range firings) override {
        if (starts_step(sample, firings)) {
            channels_.assign(channels_.size(), {});
        }
        for_each(firings, [&](Channel& channel, std::size_t /*number*/, std::int64_t at) {
            const double x = sample.inputs[0][at];
            channel.sum += x;
            channel.squares += x * x;
        });
    }

    void forward(const Sample& sample, Range firings) override {
        if (starts_step(sample, firings)) {
            settle(static_cast<double>(sample.batch * vectors_));
        }
        const float* scale = values_of(setup_, 0);
        const float* bias = values_of(setup_, 1);
        for_each(firings, [&](const Channel& channel, std::size_t number, std::int64_t at) {
            sample.output[at] =
                channel.normalised(sample.inputs[0][at]) * scale[number] + bias[number];
        });
    }

    void backward_statistics(const Sample& sample, Range firings) override {
        for_each(firings, [&](Channel& channel, std::size_t /*number*/, std::int64_t at) {
            channel.gradient += sample.output_gradient[at];
            channel.correlation +=
                sample.output_gradient[at] * channel.normalised(sample.inputs[0][at]);
        });
    }

    void backward(const Sample& sample, Range firings) override {
        for (std::size_t number = 0; starts_step(sample, firings) && number < channels_.size();
             ++number) {
            if (float* scale = gradient_of(setup_, 0)) {
                scale[number] += static_cast<float>(channels_[number].correlation);
            }
            if (float* bias = gradient_of(setup_, 1)) {
                bias[number] += static_cast<float>(channels_[number].gradient);
            }
        }
        if (sample.input_gradients[0] == nullptr) {
            return;
        }
        const auto count = static_cast<double>(sample.batch * vectors_);
        const float* scale = values_of(setup_, 0);
        for_each(firings, [&](const Channel& channel, std::size_t number, std::int64_t at) {
            const double shared = (channel.gradient +
                                   channel.normalised(sample.inputs[0][at]) * channel.correlation) /
                                  count;
            sample.input_gradients[0][at] =
                scale[number] * channel.inverse_deviation *
                (sample.output_gradient[at] - static_cast<float>(shared));
        });
    }

private:
    struct Channel {
        double sum = 0;
        double squares = 0;
        double gradient = 0;
        double correlation = 0;
        float mean = 0;
        float inverse_deviation = 1;

        [[nodiscard]] float normalised(float x) const { return (x - mean) * inverse_deviation; }
    };

    static bool starts_step(const Sample& sample, Range firings) {
        return sample.index == 0 && firings.begin == 0;
    }

    template <typename Visit>
    void for_each(Range firings, Visit visit) {
        std::int64_t at = firings.begin * static_cast<std::int64_t>(channels_.size());
        for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
            for (std::size_t number = 0; number < channels_.size(); ++number) {
                visit(channels_[number], number, at++);
            }
        }
    }

    void settle(double count) {
        for (std::size_t number = 0; number < channels_.size(); ++number) {
            Channel& channel = channels_[number];
            float& running_mean = setup_.parameters[2]->values[number];
            float& running_variance = setup_.parameters[3]->values[number];
            double mean = running_mean;
            double variance = running_variance;
            if (setup_.task == Task::training) {
                mean = channel.sum / count;
                variance = std::max(channel.squares / count - mean * mean, 0.0);
                const double unbiased = variance * count / std::max(count - 1, 1.0);
                running_mean += static_cast<float>(op_.momentum() * (mean - running_mean));
                running_variance +=
                    static_cast<float>(op_.momentum() * (unbiased - running_variance));
            }
            channel.mean = static_cast<float>(mean);
            channel.inverse_deviation = static_cast<float>(1 / std::sqrt(variance + op_.epsilon()));
        }
    }

    const BatchNorm& op_;
    KernelSetup setup_;
    std::int64_t vectors_;
    std::vector<Channel> channels_;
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
