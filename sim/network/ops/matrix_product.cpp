#include "sim/network/ops/matrix_product.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/analog/product.h"
#include "sim/io/limits.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/ops/unroller.h"

namespace crosstile {
namespace {

class MatrixProductKernel : public MatrixKernel {
public:
    MatrixProductKernel(const MatrixProduct& op, KernelSetup setup)
        : op_(op),
          setup_(std::move(setup)),
          input_(op.input.type.width(), op.input.window),
          output_(op.output.type.width(), op.output.window) {}

    [[nodiscard]] bool has_reentrant_forward() const override { return !op_.output.window; }
    void gather_inputs(const Sample& sample, Range firings, float* x) override {
        input_.gather(sample.inputs[0], firings, x);
    }
    void finish_forward(const Sample& sample, Range firings, const float* y) override {
        output_.scatter(y, firings, sample.output);
        const std::int64_t width = op_.output.type.width();
        for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
            float* out = sample.output + firing * width;
            if (op_.has_bias) {
                add_multiple(1, values_of(setup_, 1), out, width);
            }
            if (op_.has_scale) {
                const float* scale = values_of(setup_, setup_.parameters.size() - 2);
                const float* shift = values_of(setup_, setup_.parameters.size() - 1);
#pragma omp simd
                for (std::int64_t index = 0; index < width; ++index) {
                    out[index] = out[index] * scale[index] + shift[index];
                }
            }
        }
    }
    void gather_gradients(const Sample& sample, Range firings, float* dy) override {
        output_.gather(sample.output_gradient, firings, dy);
    }
    void finish_backward(const Sample& sample, Range firings, const float* dx) override {
        input_.scatter(dx, firings, sample.input_gradients[0]);
    }
    void gather_update(const Sample& sample, Range firings, float* x, float* dy) override {
        gather_inputs(sample, firings, x);
        gather_gradients(sample, firings, dy);
        add_bias_gradients(sample, firings);
    }
    void add_bias_gradients(const Sample& sample, Range firings) override {
        float* bias = op_.has_bias ? gradient_of(setup_, 1) : nullptr;
        const std::int64_t width = op_.output.type.width();
        for (std::int64_t firing = firings.begin; bias != nullptr && firing < firings.end;
             ++firing) {
            add_multiple(1, sample.output_gradient + firing * width, bias, width);
        }
    }

private:
    const MatrixProduct& op_;
    KernelSetup setup_;
    Unroller input_;
    Unroller output_;
};

TensorId add_product(GraphBuilder& builder, MatrixProduct op, TensorId input,
                     const Weights& weights) {
    std::vector<ParameterId> parameters{weights.matrix};
    if (weights.bias) {
        const Shape& bias = builder.graph().parameters[*weights.bias].shape;
        if (element_count(bias) != op.output.type.width()) {
            throw ShapeError(fmt::format("the bias {} does not fit {} outputs", shape_text(bias),
                                         op.output.type.width()));
        }
        op.has_bias = true;
        parameters.push_back(*weights.bias);
    }
    return builder.add_node(std::make_shared<MatrixProduct>(std::move(op)), {input}, parameters);
}

void check_fit(bool fits, const Shape& matrix, const Shape& input, std::int64_t groups) {
    if (!fits) {
        throw ShapeError(fmt::format("the weights {} do not fit the input {}{}", shape_text(matrix),
                                     shape_text(input),
                                     groups == 1 ? "" : fmt::format(" in {} groups", groups)));
    }
}

}  // namespace

std::int64_t MatrixProduct::firings() const {
    return (output.window ? input : output).type.vectors();
}

Work MatrixProduct::work(Task /*task*/) const {
    const Ops bias{.add = has_bias ? 1 : 0};
    // On the machine, a bias and a shift are one number.
    return {
        .forward = Ops{.add = has_bias || has_scale ? 1 : 0, .multiply = has_scale ? 1 : 0}.times(
            output.type.width()),
        .update = bias.times(output.type.width())};
}

std::optional<MatrixShape> MatrixProduct::matrix() const {
    return MatrixShape{input.words() / groups, output.words() / groups, groups, is_row_major};
}

std::unique_ptr<Kernel> MatrixProduct::make_kernel(const KernelSetup& setup) const {
    return std::make_unique<MatrixProductKernel>(*this, setup);
}

TensorId add_linear(GraphBuilder& builder, TensorId input, const Weights& weights,
                    bool is_row_major) {
    const Shape matrix = builder.graph().parameters[weights.matrix].shape;
    Shape shape = builder.shape(input);
    check_fit(matrix.size() == 2 && !shape.empty() && matrix[is_row_major ? 0 : 1] == shape.back(),
              matrix, shape, 1);
    input = stream_along(builder, input, shape.size() - 1);
    shape.back() = matrix[is_row_major ? 1 : 0];
    MatrixProduct op;
    op.input = {builder.type(input)};
    op.output = {{shape, shape.size() - 1}};
    op.is_row_major = is_row_major;
    return add_product(builder, std::move(op), input, weights);
}

TensorId add_convolution(GraphBuilder& builder, TensorId input, const Weights& weights,
                         const WindowOptions& window, std::int64_t groups) {
    const Shape matrix = builder.graph().parameters[weights.matrix].shape;
    const Shape shape = builder.shape(input);
    const std::size_t axis = channel_axis(shape, window.kernel.size());
    check_fit(matrix.size() > 2 && Shape(matrix.begin() + 2, matrix.end()) == window.kernel &&
                  groups > 0 && shape[axis] % groups == 0 && matrix[1] == shape[axis] / groups &&
                  matrix[0] % groups == 0,
              matrix, shape, groups);
    input = stream_along(builder, input, axis);
    MatrixProduct op;
    op.input = {builder.type(input), Window(shape, window)};
    op.output = {op.input.window->positions(matrix[0])};
    op.groups = groups;
    return add_product(builder, std::move(op), input, weights);
}

TensorId add_transposed_convolution(GraphBuilder& builder, TensorId input, const Weights& weights,
                                    WindowOptions window, const Shape& output_padding,
                                    std::int64_t groups) {
    const Shape matrix = builder.graph().parameters[weights.matrix].shape;
    Shape shape = builder.shape(input);
    const std::size_t rank = window.kernel.size();
    const std::size_t axis = channel_axis(shape, rank);
    check_fit(matrix.size() > 2 && Shape(matrix.begin() + 2, matrix.end()) == window.kernel &&
                  groups > 0 && matrix[0] == shape[axis] && matrix[0] % groups == 0,
              matrix, shape, groups);
    input = stream_along(builder, input, axis);
    shape[axis] = matrix[1] * groups;
    for (std::size_t index = 0; index < rank; ++index) {
        const auto entry = [&](const Shape& list, std::int64_t absent) {
            return index < list.size() ? std::clamp(list[index], -limits::vectors, limits::vectors)
                                       : absent;
        };
        if (entry(output_padding, 0) >= entry(window.stride, 1)) {
            throw ShapeError("the output padding must be smaller than the stride");
        }
        std::int64_t& size = shape[axis + 1 + index];
        size = (size - 1) * entry(window.stride, 1) +
               entry(window.dilation, 1) * (window.kernel[index] - 1) + 1 +
               entry(output_padding, 0) - entry(window.pad_before, 0) - entry(window.pad_after, 0);
    }
    check_shape(shape);
    MatrixProduct op;
    op.input = {builder.type(input)};
    op.output = {{shape, axis}, Window(shape, window)};
    op.groups = groups;
    op.is_row_major = true;
    const TensorId output = add_product(builder, std::move(op), input, {weights.matrix});
    if (!weights.bias) {
        return output;
    }
    // An output is the sum of several firings, so its bias is a step of its own.
    Shape per_channel(rank + 1, 1);
    per_channel[0] = shape[axis];
    return add_elementwise(
        builder, "add", {Operand::tensor(output), Operand::parameter(*weights.bias, per_channel)});
}

}  // namespace crosstile
