#pragma once

#include "sim/network/ops/vector_operator.h"
#include "sim/network/ops/window.h"

namespace crosstile {

enum class PoolKind { max, average, average_with_padding };
enum class Reduction { sum, mean, max, min };

/// Combines the elements along some axes, which keep an extent of 1.
class Reduce : public VectorOperator {
public:
    Reduce(const TensorType& input, std::vector<std::size_t> axes, Reduction reduction);

    [[nodiscard]] std::string_view name() const override;
    [[nodiscard]] Reach input_reach(std::size_t input) const override;
    [[nodiscard]] Work work(Task task) const override;
    [[nodiscard]] TrainingNeeds training_needs() const override { return {.inputs = picks_one()}; }
    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override;
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override;

    [[nodiscard]] const std::vector<std::size_t>& axes() const { return axes_; }

private:
    [[nodiscard]] bool picks_one() const {
        return reduction_ == Reduction::max || reduction_ == Reduction::min;
    }
    [[nodiscard]] bool beats(double value, double best) const {
        return reduction_ == Reduction::max ? value > best : value < best;
    }
    [[nodiscard]] std::int64_t term_offset(std::int64_t term) const;

    TensorType input_;
    Shape strides_;
    std::vector<std::size_t> axes_;
    Reduction reduction_;
    std::int64_t terms_;
};

TensorId add_pool(GraphBuilder& builder, TensorId input, PoolKind kind,
                  const WindowOptions& window);
TensorId add_reduce(GraphBuilder& builder, TensorId input, Reduction reduction, const Shape& axes,
                    bool keeps_axes);

}  // namespace crosstile
