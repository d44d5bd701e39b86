#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

/// Operations by class, for a designated initialiser.
struct Ops {
    std::int64_t add = 0;
    std::int64_t compare = 0;
    std::int64_t multiply = 0;
    std::int64_t mac = 0;
    std::int64_t divide = 0;
    std::int64_t special = 0;

    [[nodiscard]] OpCounts times(std::int64_t n) const {
        return {{n * add, n * compare, n * multiply, n * mac, n * divide, n * special}};
    }
};

/// A digital operator whose firings are independent and keep no state.
class VectorOperator : public Operator {
public:
    [[nodiscard]] TensorType output_type() const override { return output_; }
    [[nodiscard]] std::unique_ptr<Kernel> make_kernel(const KernelSetup& setup) const override;

    virtual void forward(const KernelSetup& setup, const Sample& sample,
                         std::int64_t firing) const = 0;
    virtual void backward(const KernelSetup& setup, const Sample& sample,
                          std::int64_t firing) const = 0;

    /// Those for each firing in turn, unless an operator can do them as one long vector.
    virtual void forward_run(const KernelSetup& setup, const Sample& sample, Range firings) const;
    virtual void backward_run(const KernelSetup& setup, const Sample& sample, Range firings) const;

protected:
    explicit VectorOperator(TensorType output);

    [[nodiscard]] const TensorType& output() const { return output_; }
    [[nodiscard]] std::int64_t width() const { return width_; }

private:
    TensorType output_;
    std::int64_t width_;
};

/// A parameter's gradient, or null if it is not trained.
inline float* gradient_of(const KernelSetup& setup, std::size_t parameter) {
    std::vector<float>& gradient = setup.parameters[parameter]->gradient;
    return gradient.empty() ? nullptr : gradient.data();
}

inline const float* values_of(const KernelSetup& setup, std::size_t parameter) {
    return setup.parameters[parameter]->values.data();
}

}  // namespace crosstile
