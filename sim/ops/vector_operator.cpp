#include "sim/ops/vector_operator.h"

namespace crosstile {
namespace {

class VectorKernel : public DigitalKernel {
public:
    VectorKernel(const VectorOperator& op, KernelSetup setup) : op_(op), setup_(std::move(setup)) {}

    void forward(const Sample& sample, Range firings) override {
        for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
            op_.forward(setup_, sample, firing);
        }
    }
    void backward(const Sample& sample, Range firings) override {
        for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
            op_.backward(setup_, sample, firing);
        }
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

std::unique_ptr<Kernel> VectorOperator::make_kernel(const KernelSetup& setup) const {
    return std::make_unique<VectorKernel>(*this, setup);
}

}  // namespace crosstile
