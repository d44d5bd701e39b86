#pragma once

#include "sim/network/ops/vector_operator.h"

// Operators that move elements without computing. Those that leave the stored order alone are
// views, and cost nothing; the others cost their trips through the buffers.

namespace crosstile {

/// Copies each output element from some input element.
class Rearrangement : public Operator {
public:
    /// An input and a stored offset in it. A negative offset gives the fill value.
    struct Source {
        std::size_t input = 0;
        std::int64_t offset = 0;
    };

    [[nodiscard]] TensorType output_type() const override { return output_; }
    [[nodiscard]] Work work(Task /*task*/) const override { return {}; }
    [[nodiscard]] std::unique_ptr<Kernel> make_kernel(const KernelSetup& setup) const override;

    [[nodiscard]] virtual Source source(std::int64_t vector, std::int64_t element) const = 0;
    [[nodiscard]] virtual float fill() const { return 0.0F; }

protected:
    explicit Rearrangement(TensorType output) : output_(std::move(output)) {
        check_shape(output_.shape);
    }
    [[nodiscard]] const TensorType& output() const { return output_; }

private:
    TensorType output_;
};

/// What one output axis shows of the input.
struct AxisPick {
    std::size_t axis = 0;
    Shape coordinates;  ///< Empty for the whole axis in order; -1 for padding.
};

/// Transposes, slices, pads, repeats, and changes the axis along which a tensor streams.
class Select : public Rearrangement {
public:
    Select(TensorType input, std::vector<AxisPick> picks, std::size_t vector_axis, float fill);

    [[nodiscard]] std::string_view name() const override {
        return is_transpose() ? "transpose" : "select";
    }
    [[nodiscard]] Reach input_reach(std::size_t input) const override;
    [[nodiscard]] bool is_view() const override;
    [[nodiscard]] Source source(std::int64_t vector, std::int64_t element) const override;
    [[nodiscard]] float fill() const override { return fill_; }

    [[nodiscard]] bool is_transpose() const;
    [[nodiscard]] const std::vector<AxisPick>& picks() const { return picks_; }

private:
    /// Of the input vector, or -1 on padding.
    [[nodiscard]] std::int64_t vector_offset(std::int64_t vector) const;
    [[nodiscard]] bool is_aligned() const {
        return picks_[output().vector_axis].axis == input_.vector_axis;
    }

    TensorType input_;
    Shape strides_;
    std::vector<AxisPick> picks_;
    float fill_;
};

TensorId stream_along(GraphBuilder& builder, TensorId input, std::size_t axis);
TensorId add_reshape(GraphBuilder& builder, TensorId input, const Shape& shape);
TensorId add_transpose(GraphBuilder& builder, TensorId input, const Shape& order);
/// `coordinates` has a list for each axis, as in AxisPick.
TensorId add_select(GraphBuilder& builder, TensorId input, const std::vector<Shape>& coordinates,
                    float fill = 0.0F);
TensorId add_slice(GraphBuilder& builder, TensorId input, std::size_t axis, Range range);
TensorId add_concat(GraphBuilder& builder, std::vector<TensorId> inputs, std::int64_t axis);

/// One extent may be -1, for what is left.
Shape resolved_shape(Shape shape, const Shape& input);

}  // namespace crosstile
