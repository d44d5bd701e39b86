#pragma once

#include "sim/network/graph/builder.h"
#include "sim/network/ops/window.h"

namespace crosstile {

/// A linear layer, a convolution or a transposed convolution: each firing gathers a vector, applies
/// the matrix and scatters the result. Parameters: the matrix, then any bias, then any scale and
/// shift.
class MatrixProduct : public Operator {
public:
    /// A tensor, and the window through which the firings see it.
    struct Side {
        TensorType type;
        std::optional<Window> window;

        [[nodiscard]] std::int64_t words() const {
            return type.width() * (window ? window->taps() : 1);
        }
        [[nodiscard]] Reach reach() const { return window ? window->reach() : Reach::same(); }
    };

    Side input;
    Side output;
    std::int64_t groups = 1;
    bool is_row_major = false;
    bool has_bias = false;
    bool has_scale =
        false;  ///< A factor and a shift for each output, after the bias. For inference only.

    [[nodiscard]] std::string_view name() const override { return "matrix_product"; }
    [[nodiscard]] TensorType output_type() const override { return output.type; }
    [[nodiscard]] std::int64_t firings() const override;
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override { return input.reach(); }
    [[nodiscard]] Reach output_reach() const override { return output.reach(); }
    [[nodiscard]] Work work(Task task) const override;
    [[nodiscard]] std::optional<MatrixShape> matrix() const override;
    [[nodiscard]] std::unique_ptr<Kernel> make_kernel(const KernelSetup& setup) const override;
};

struct Weights {
    ParameterId matrix = 0;
    std::optional<ParameterId> bias;
};

/// On the last axis. The matrix is [out, in], or [in, out] if `is_row_major`.
TensorId add_linear(GraphBuilder& builder, TensorId input, const Weights& weights,
                    bool is_row_major = false);
/// The matrix is [out, in / groups, kernel...].
TensorId add_convolution(GraphBuilder& builder, TensorId input, const Weights& weights,
                         const WindowOptions& window, std::int64_t groups);
/// The matrix is [in, out / groups, kernel...]. `output_padding` may be empty.
TensorId add_transposed_convolution(GraphBuilder& builder, TensorId input, const Weights& weights,
                                    WindowOptions window, const Shape& output_padding,
                                    std::int64_t groups);

}  // namespace crosstile
