#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "models/base/vocabulary.h"
#include "sim/network/graph/kernel.h"
#include "sim/network/graph/reach.h"
#include "sim/network/graph/tensor_type.h"
#include "sim/network/graph/token_model.h"

namespace crosstile {

/// `groups` matrices of rows (inputs) by columns (outputs); each firing applies each once.
struct MatrixShape {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t groups = 1;
    bool is_row_major =
        false;  ///< The parameter holds (group, row, column), not (group, column, row).

    [[nodiscard]] std::int64_t weights() const { return groups * rows * columns; }
    [[nodiscard]] std::int64_t index_of(std::int64_t group, std::int64_t column,
                                        std::int64_t row) const {
        return group * rows * columns +
               (is_row_major ? row * columns + column : column * rows + row);
    }
    bool operator==(const MatrixShape&) const = default;
};

/// Digital operations of one firing. They leave out what the mapping adds: the weight matrix's
/// products and partial sums, adding up writes that overlap, and the step of a parameter.
/// The class `mac` is only for the network's products of two activations.
struct Work {
    OpCounts forward;
    OpCounts backward;  ///< Without a matrix, this includes the parameters' gradients.
    OpCounts update;    ///< With a matrix: the gradients of the other parameters.
    /// A first pass over the whole batch, for an operator that `needs_batch_statistics`.
    OpCounts forward_statistics;
    OpCounts backward_statistics;
};

/// What training must keep for an operator. The update of a matrix reads input 0 and the output's
/// gradient, or only `saved` and `saved_gradient` if the operator has the latter.
struct TrainingNeeds {
    bool inputs = false;                    ///< The backward pass reads the inputs.
    bool output = false;                    ///< The backward pass reads the output.
    std::int64_t saved_words = 0;           ///< Per firing: written forward, read later.
    std::int64_t saved_gradient_words = 0;  ///< Per firing: written backward, read by the update.
};

/// How cores can share one firing: each takes some of its `units`, and makes that share of the
/// output.
struct Division {
    std::int64_t units = 1;
    /// By input: the slices into which it falls along those units; 1 if every core needs all of it.
    std::vector<std::int64_t> slices;
};

/// The keys of an attention that a window or causality leaves to each firing.
struct Visibility {
    std::int64_t keys = 1;  ///< Those that work() counts.
    std::function<std::int64_t(std::int64_t firing)> seen;
};

/// One primitive of a network, bound to the types of its inputs. It handles a sample in
/// `firings()` equal steps. The backward pass has the same firings with reads and writes swapped:
/// it reads the output's gradient by `output_reach` and adds to the inputs' by `input_reach`.
class Operator {
public:
    virtual ~Operator() = default;

    [[nodiscard]] virtual std::string_view name() const = 0;
    [[nodiscard]] virtual TensorType output_type() const = 0;
    [[nodiscard]] virtual std::int64_t firings() const { return output_type().vectors(); }
    [[nodiscard]] virtual Reach input_reach(std::size_t /*input*/) const { return Reach::whole(); }
    /// Writes that overlap add up, as in a transposed convolution.
    [[nodiscard]] virtual Reach output_reach() const { return Reach::same(); }
    [[nodiscard]] virtual Work work(Task task) const = 0;
    [[nodiscard]] virtual TrainingNeeds training_needs() const { return {}; }

    [[nodiscard]] virtual Division division() const { return {}; }
    [[nodiscard]] virtual std::optional<Visibility> visibility() const { return std::nullopt; }

    /// Of an attention whose inputs are one token's query, key and value, and which keeps the
    /// earlier ones. Its work() is for one position seen, in all heads.
    [[nodiscard]] virtual std::optional<CacheShape> cache() const { return std::nullopt; }
    /// If that input is read only for the tokens that take an expert.
    [[nodiscard]] virtual std::optional<Expert> expert_of(std::size_t /*input*/) const {
        return std::nullopt;
    }

    /// The weight matrix, which is the node's first parameter.
    [[nodiscard]] virtual std::optional<MatrixShape> matrix() const { return std::nullopt; }
    /// Above 0 if a firing reads only so many words of the first parameter, as a look-up does.
    [[nodiscard]] virtual std::int64_t looked_up_words() const { return 0; }
    /// False for indices, masks and labels.
    [[nodiscard]] virtual bool passes_gradient(std::size_t /*input*/) const { return true; }
    /// A firing needs the result of the one before it, and the backward pass runs them in reverse.
    [[nodiscard]] virtual bool is_recurrent() const { return false; }
    /// In training, a barrier in both directions.
    [[nodiscard]] virtual bool needs_batch_statistics() const { return false; }
    /// Each input's gradient is the output's as it stands, so the backward pass has no work.
    [[nodiscard]] virtual bool shares_gradient() const { return false; }
    /// The output is the input under another shape, so nothing moves.
    [[nodiscard]] virtual bool is_view() const { return false; }
    /// The backward pass starts here, without an output gradient.
    [[nodiscard]] virtual bool is_loss() const { return false; }

    /// What computes the values in functional mode: a MatrixKernel if there is a matrix.
    [[nodiscard]] virtual std::unique_ptr<Kernel> make_kernel(const KernelSetup& setup) const = 0;
};

}  // namespace crosstile
