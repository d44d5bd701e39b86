#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "models/base/arithmetic.h"
#include "sim/io/run_options.h"
#include "sim/network/graph/token_model.h"

// Kernels compute an operator's values. A pass calls them in order (sample, then firing), in runs
// of any length, and the result must not depend on those lengths. Passes interleave: one sample
// may go backward while a later one goes forward.

namespace crosstile {

/// A value that an operator cannot take. The driver adds the layer.
class ValueError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A digital parameter in PyTorch's order. Kernels add to `gradient`; the driver steps and clears.
struct ParameterValues {
    std::vector<float> values;
    std::vector<float> gradient;
};

struct KernelSetup {
    Task task = Task::inference;
    std::uint64_t random_key = 0;  ///< From the seed and the node.
    /// The node's parameters. A matrix's entry is null, since tiles or the driver hold it.
    std::vector<ParameterValues*> parameters;
    std::optional<std::int64_t> ignored_label;
    std::optional<std::int64_t> cache_bits;  ///< To which cached keys and values are rounded.
};

/// One sample's tensors, each stored as TensorType describes. What a pass writes starts as zeros.
/// A pointer is null if the pass does not use it, or if that gradient is not needed.
struct Sample {
    std::int64_t step = 0;
    std::int64_t index = 0;  ///< Within the step.
    std::int64_t batch = 1;  ///< Samples in this step.
    std::span<const float* const> inputs;
    float* output = nullptr;
    float* saved = nullptr;  ///< By firing.
    const float* output_gradient = nullptr;
    std::span<float* const> input_gradients;
    float* saved_gradient = nullptr;  ///< By firing.
    float counted_share =
        1;          ///< For a loss's backward pass: the step's labels that are not ignored.
    Token token{};  ///< In a language model.
};

class Kernel {
public:
    virtual ~Kernel() = default;

    /// Whether several threads may make forward calls at once, for different firings.
    [[nodiscard]] virtual bool has_reentrant_forward() const { return false; }
};

class DigitalKernel : public Kernel {
public:
    virtual void forward(const Sample& sample, Range firings) = 0;
    /// Adds to the gradients of the inputs and of the parameters.
    virtual void backward(const Sample& sample, Range firings) = 0;
    /// With batch statistics, each of these sees the whole batch before its pass starts.
    virtual void forward_statistics(const Sample& /*sample*/, Range /*firings*/) {}
    virtual void backward_statistics(const Sample& /*sample*/, Range /*firings*/) {}
};

/// The digital work around y = W x. `x` holds groups x rows floats for each firing, and `y` holds
/// groups x columns; `dx` and `dy` are their gradients. A recurrent operator is called for one
/// firing at a time, forward and backward.
class MatrixKernel : public Kernel {
public:
    virtual void gather_inputs(const Sample& sample, Range firings, float* x) = 0;
    virtual void finish_forward(const Sample& sample, Range firings, const float* y) = 0;
    virtual void gather_gradients(const Sample& sample, Range firings, float* dy) = 0;
    virtual void finish_backward(const Sample& sample, Range firings, const float* dx) = 0;
    /// Gives the pairs for the matrix's update, and adds to the other parameters' gradients.
    virtual void gather_update(const Sample& sample, Range firings, float* x, float* dy) = 0;
    /// The latter alone, for a frozen matrix.
    virtual void add_bias_gradients(const Sample& sample, Range firings) = 0;
};

}  // namespace crosstile
