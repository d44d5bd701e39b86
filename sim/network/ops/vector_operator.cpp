#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

class VectorKernel : public DigitalKernel {
public:
    VectorKernel(const VectorOperator& op, KernelSetup setup) : op_(op), setup_(std::move(setup)) {}

    [[nodiscard]] bool has_reentrant_forward() const override { return true; }
    void forward(const Sample& sample, Range firings) override {
        op_.forward_run(setup_, sample, firings);
    }
    void backward(const Sample& sample, Range firings) override {
        op_.backward_run(setup_, sample, firings);
    }

private:
    const VectorOperator& op_;
    KernelSetup setup_;
};

}  // namespace

VectorOperator::VectorOperator(TensorType output)
    : output_(std::move(output)), width_(output_.width()) {
    check_shape(output_.shape);
}

void VectorOperator::forward_run(const KernelSetup& setup, const Sample& sample,
                                 Range firings) const {
    for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
        forward(setup, sample, firing);
    }
}

void VectorOperator::backward_run(const KernelSetup& setup, const Sample& sample,
                                  Range firings) const {
    for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
        backward(setup, sample, firing);
    }
}

std::unique_ptr<Kernel> VectorOperator::make_kernel(const KernelSetup& setup) const {
    return std::make_unique<VectorKernel>(*this, setup);
}

}  // namespace crosstile
