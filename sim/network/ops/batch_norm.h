#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

/// Normalises each channel: by the batch's statistics in training, by running ones in inference.
/// Parameters: scale, bias, running mean, running variance.
class BatchNorm : public Operator {
public:
    BatchNorm(TensorType type, double epsilon, double momentum)
        : type_(std::move(type)), epsilon_(epsilon), momentum_(momentum) {}

    [[nodiscard]] std::string_view name() const override { return "batch_norm"; }
    [[nodiscard]] TensorType output_type() const override { return type_; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return Reach::same(); }
    [[nodiscard]] Work work(Task task) const override;
    [[nodiscard]] TrainingNeeds training_needs() const override { return {.inputs = true}; }
    [[nodiscard]] bool needs_batch_statistics() const override { return true; }
    [[nodiscard]] std::unique_ptr<Kernel> make_kernel(const KernelSetup& setup) const override;

    [[nodiscard]] double epsilon() const { return epsilon_; }
    [[nodiscard]] double momentum() const { return momentum_; }

private:
    TensorType type_;
    double epsilon_;
    double momentum_;
};

TensorId add_batch_norm(GraphBuilder& builder, TensorId input, std::size_t channel_axis,
                        const std::vector<ParameterId>& parameters, double epsilon,
                        double momentum);

}  // namespace crosstile
