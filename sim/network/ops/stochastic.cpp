#include "sim/network/ops/stochastic.h"

#include <algorithm>

#include "models/analog/noise.h"
#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

class Stochastic : public VectorOperator {
public:
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t firing) const override {
        std::copy_n(sample.output_gradient + firing * width(), width(),
                    sample.input_gradients[0] + firing * width());
    }

protected:
    explicit Stochastic(TensorType type) : VectorOperator(std::move(type)) {}

    static RandomKey key_of(const KernelSetup& setup, const Sample& sample, std::int64_t firing) {
        return RandomKey(setup.random_key).with(sample.step, sample.index, firing);
    }
};

class ReducePrecision : public Stochastic {
public:
    ReducePrecision(TensorType type, std::int64_t precision, bool is_stochastic)
        : Stochastic(std::move(type)),
          precision_(static_cast<float>(precision)),
          is_stochastic_(is_stochastic) {}

    [[nodiscard]] std::string_view name() const override { return "reduce_precision"; }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.add = 1, .multiply = 2}.times(width())};
    }
    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        const RandomKey key = key_of(setup, sample, firing);
        for (std::int64_t index = firing * width(); index < (firing + 1) * width(); ++index) {
            sample.output[index] = reduce_precision(sample.inputs[0][index], precision_,
                                                    is_stochastic_ ? key.uniform(index) : 0.5F);
        }
    }

private:
    float precision_;
    bool is_stochastic_;
};

class NoiseLayer : public Stochastic {
public:
    NoiseLayer(TensorType type, NoiseShape shape, double deviation)
        : Stochastic(std::move(type)), shape_(shape), deviation_(static_cast<float>(deviation)) {}

    [[nodiscard]] std::string_view name() const override { return "noise"; }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.add = 1, .special = 1}.times(width())};
    }
    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        float* out = sample.output + firing * width();
        std::copy_n(sample.inputs[0] + firing * width(), width(), out);
        std::vector<float> scratch(static_cast<std::size_t>(width()));
        if (deviation_ > 0) {
            add_noise(shape_, key_of(setup, sample, firing), deviation_, out, width(),
                      scratch.data());
        }
    }

private:
    NoiseShape shape_;
    float deviation_;
};

class Dropout : public Stochastic {
public:
    Dropout(TensorType type, double probability)
        : Stochastic(std::move(type)), probability_(static_cast<float>(probability)) {}

    [[nodiscard]] std::string_view name() const override { return "dropout"; }
    [[nodiscard]] Work work(Task task) const override {
        const OpCounts ops =
            Ops{.compare = 1, .multiply = 1}.times(task == Task::training ? width() : 0);
        return {.forward = ops, .backward = ops};
    }
    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        mask(setup, sample, firing, sample.inputs[0], sample.output);
    }
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override {
        mask(setup, sample, firing, sample.output_gradient, sample.input_gradients[0]);
    }

private:
    // The mask is drawn again from its key, so it need not be kept.
    void mask(const KernelSetup& setup, const Sample& sample, std::int64_t firing,
              const float* from, float* to) const {
        const float dropped = setup.task == Task::training ? probability_ : 0.0F;
        const RandomKey key = key_of(setup, sample, firing);
        for (std::int64_t index = firing * width(); index < (firing + 1) * width(); ++index) {
            to[index] = key.uniform(index) < dropped ? 0.0F : from[index] / (1 - dropped);
        }
    }

    float probability_;
};

}  // namespace

TensorId add_reduce_precision(GraphBuilder& builder, TensorId input, std::int64_t precision,
                              bool is_stochastic) {
    return builder.add_node(
        std::make_shared<ReducePrecision>(builder.type(input), precision, is_stochastic), {input});
}

TensorId add_noise_layer(GraphBuilder& builder, TensorId input, NoiseShape shape,
                         double deviation) {
    return builder.add_node(std::make_shared<NoiseLayer>(builder.type(input), shape, deviation),
                            {input});
}

TensorId add_dropout(GraphBuilder& builder, TensorId input, double probability) {
    return builder.add_node(std::make_shared<Dropout>(builder.type(input), probability), {input});
}

}  // namespace crosstile
