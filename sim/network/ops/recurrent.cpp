#include "sim/network/ops/recurrent.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/network/ops/activation.h"

namespace crosstile {
namespace {

/// The hidden matrix and the gates. Its first input is the input matrix's result for each step.
class Recurrent : public Operator {
public:
    Recurrent(TensorType gates, RecurrentOptions options, bool has_bias)
        : type_(std::move(gates)),
          options_(std::move(options)),
          hidden_(type_.width() / gates_of(options_.cell)),
          has_bias_(has_bias) {
        type_.shape.back() = hidden_ * (options_.emits_cell ? 2 : 1);
    }

    [[nodiscard]] std::string_view name() const override { return "recurrent"; }
    [[nodiscard]] TensorType output_type() const override { return type_; }
    [[nodiscard]] bool is_recurrent() const override { return true; }
    [[nodiscard]] Reach input_reach(std::size_t input) const override {
        return input == 0 ? output_reach() : Reach::whole();
    }
    [[nodiscard]] Reach output_reach() const override {
        return options_.is_reversed ? Reach::custom([this](std::int64_t firing) {
            return Span{time(firing), time(firing) + 1, 1};
        })
                                    : Reach::same();
    }
    [[nodiscard]] std::optional<MatrixShape> matrix() const override {
        return MatrixShape{hidden_, columns()};
    }
    /// Saved: the last hidden state, the gates, and the last cell state or a GRU's hidden term.
    [[nodiscard]] TrainingNeeds training_needs() const override {
        return {.saved_words = columns() + hidden_ * (options_.cell == Cell::tanh ? 1 : 2),
                .saved_gradient_words = columns()};
    }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const std::int64_t bias = has_bias_ ? gates_of(options_.cell) : 0;
        Ops forward{.add = 1, .special = 1};
        Ops backward{.add = 2, .multiply = 2};
        if (options_.cell == Cell::lstm) {
            forward = {.add = 5, .multiply = 3, .special = 5};
            backward = {.add = 8, .multiply = 18, .special = 1};
        } else if (options_.cell == Cell::gru) {
            forward = {.add = 5, .multiply = 2, .special = 3};
            backward = {.add = 7, .multiply = 12};
        }
        forward.add += bias;
        return {.forward = forward.times(hidden_),
                .backward = backward.times(hidden_),
                .update = Ops{.add = bias}.times(hidden_)};
    }
    [[nodiscard]] std::unique_ptr<Kernel> make_kernel(const KernelSetup& setup) const override;

private:
    friend class RecurrentKernel;

    [[nodiscard]] std::int64_t time(std::int64_t firing) const {
        return options_.is_reversed ? type_.vectors() - 1 - firing : firing;
    }
    [[nodiscard]] std::int64_t columns() const { return gates_of(options_.cell) * hidden_; }

    TensorType type_;
    RecurrentOptions options_;
    std::int64_t hidden_;
    bool has_bias_;
};

class RecurrentKernel : public MatrixKernel {
public:
    RecurrentKernel(const Recurrent& op, KernelSetup setup)
        : op_(op),
          setup_(std::move(setup)),
          size_(op.hidden_),
          saved_words_(op.training_needs().saved_words),
          memory_(static_cast<std::size_t>(4 * size_ + saved_words_)) {}

    void gather_inputs(const Sample& sample, Range firings, float* x) override {
        if (firings.begin == 0) {
            std::fill_n(state(), 2 * size_, 0.0F);
            for (std::size_t input = 1; input < sample.inputs.size(); ++input) {
                std::copy_n(sample.inputs[input], size_, state() + (input == 1 ? 0 : size_));
            }
        }
        std::copy_n(state(), size_, x);
    }

    void finish_forward(const Sample& sample, Range firings, const float* y) override {
        const std::int64_t time = op_.time(firings.begin);
        const float* from_input = sample.inputs[0] + time * op_.columns();
        float* saved = sample.saved == nullptr ? state() + 4 * size_
                                               : sample.saved + firings.begin * saved_words_;
        for (std::int64_t unit = 0; unit < size_; ++unit) {
            const auto hidden_term = [&](std::int64_t which) {
                return y[which * size_ + unit] +
                       (op_.has_bias_ ? values_of(setup_, 1)[which * size_ + unit] : 0.0F);
            };
            const auto sum = [&](std::int64_t which) {
                return from_input[which * size_ + unit] + hidden_term(which);
            };
            const auto keep = [&](std::int64_t slot, float value) {
                return saved[slot * size_ + unit] = value;
            };
            float& hidden = state()[unit];
            float& cell = state()[size_ + unit];
            keep(0, hidden);
            if (op_.options_.cell == Cell::lstm) {
                cell = keep(2, logistic(sum(1))) * keep(5, cell) +
                       keep(1, logistic(sum(0))) * keep(3, std::tanh(sum(2)));
                hidden = keep(4, logistic(sum(3))) * std::tanh(cell);
            } else if (op_.options_.cell == Cell::gru) {
                const float fresh =
                    keep(3, std::tanh(from_input[2 * size_ + unit] +
                                      keep(1, logistic(sum(0))) * keep(4, hidden_term(2))));
                hidden = fresh + keep(2, logistic(sum(1))) * (hidden - fresh);
            } else {
                hidden = keep(1, std::tanh(sum(0)));
            }
        }
        std::copy_n(state(), op_.type_.width(), sample.output + time * op_.type_.width());
    }

    void gather_gradients(const Sample& sample, Range firings, float* dy) override {
        const std::int64_t time = op_.time(firings.begin);
        if (firings.end == op_.firings()) {
            std::fill_n(carried(), 2 * size_, 0.0F);
        }
        const float* given = sample.output_gradient + time * op_.type_.width();
        std::transform(given, given + op_.type_.width(), carried(), carried(), std::plus<>());
        for (std::int64_t unit = 0; unit < size_; ++unit) {
            const float last_gate =
                unit_gradients(sample.saved + firings.begin * saved_words_, unit, dy);
            for (std::int64_t column = unit;
                 sample.input_gradients[0] != nullptr && column < op_.columns(); column += size_) {
                sample.input_gradients[0][time * op_.columns() + column] =
                    column + size_ < op_.columns() ? dy[column] : last_gate;
            }
        }
        std::copy_n(dy, op_.columns(), sample.saved_gradient + firings.begin * op_.columns());
    }

    void finish_backward(const Sample& sample, Range firings, const float* dx) override {
        std::transform(dx, dx + size_, carried(), carried(), std::plus<>());
        for (std::size_t input = 1; firings.begin == 0 && input < sample.input_gradients.size();
             ++input) {
            if (sample.input_gradients[input] != nullptr) {
                std::copy_n(carried() + (input == 1 ? 0 : size_), size_,
                            sample.input_gradients[input]);
            }
        }
    }

    void gather_update(const Sample& sample, Range firings, float* x, float* dy) override {
        for (std::int64_t firing = firings.begin; firing < firings.end; ++firing) {
            x = std::copy_n(sample.saved + firing * saved_words_, size_, x);
            dy = std::copy_n(sample.saved_gradient + firing * op_.columns(), op_.columns(), dy);
        }
        add_bias_gradients(sample, firings);
    }

    void add_bias_gradients(const Sample& sample, Range firings) override {
        float* bias = op_.has_bias_ ? gradient_of(setup_, 1) : nullptr;
        for (std::int64_t firing = firings.begin; bias != nullptr && firing < firings.end;
             ++firing) {
            const float* gradient = sample.saved_gradient + firing * op_.columns();
            std::transform(gradient, gradient + op_.columns(), bias, bias, std::plus<>());
        }
    }

private:
    /// The hidden state, then the cell state.
    float* state() { return memory_.data(); }
    /// Their gradients.
    float* carried() { return memory_.data() + 2 * size_; }

    /// Writes one unit's gradients at the hidden matrix. Returns the last gate's at the input
    /// matrix, which differs from it in a GRU.
    float unit_gradients(const float* saved, std::int64_t unit, float* dy) {
        const auto kept = [&](std::int64_t slot) { return saved[slot * size_ + unit]; };
        const auto through_gate = [&](std::int64_t slot) { return kept(slot) * (1 - kept(slot)); };
        const auto through_tanh = [&](std::int64_t slot) { return 1 - kept(slot) * kept(slot); };
        const float hidden = std::exchange(carried()[unit], 0.0F);
        if (op_.options_.cell == Cell::tanh) {
            return dy[unit] = hidden * through_tanh(1);
        }
        if (op_.options_.cell == Cell::gru) {
            const float fresh = hidden * (1 - kept(2)) * through_tanh(3);
            dy[unit] = fresh * kept(4) * through_gate(1);
            dy[size_ + unit] = hidden * (kept(0) - kept(3)) * through_gate(2);
            dy[2 * size_ + unit] = fresh * kept(1);
            carried()[unit] = hidden * kept(2);
            return fresh;
        }
        const float squashed = std::tanh(kept(2) * kept(5) + kept(1) * kept(3));
        const float cell = carried()[size_ + unit] + hidden * kept(4) * (1 - squashed * squashed);
        carried()[size_ + unit] = cell * kept(2);
        dy[unit] = cell * kept(3) * through_gate(1);
        dy[size_ + unit] = cell * kept(5) * through_gate(2);
        dy[2 * size_ + unit] = cell * kept(1) * through_tanh(3);
        return dy[3 * size_ + unit] = hidden * squashed * through_gate(4);
    }

    const Recurrent& op_;
    KernelSetup setup_;
    std::int64_t size_;
    std::int64_t saved_words_;
    std::vector<float> memory_;
};

std::unique_ptr<Kernel> Recurrent::make_kernel(const KernelSetup& setup) const {
    return std::make_unique<RecurrentKernel>(*this, setup);
}

}  // namespace

std::int64_t gates_of(Cell cell) { return cell == Cell::lstm ? 4 : (cell == Cell::gru ? 3 : 1); }

TensorId add_recurrent(GraphBuilder& builder, TensorId input, const Weights& of_input,
                       const Weights& of_hidden, const RecurrentOptions& options) {
    if (builder.shape(input).size() != 2) {
        throw ShapeError("expected an input of [steps, features], got " +
                         shape_text(builder.shape(input)));
    }
    std::vector<TensorId> inputs{add_linear(builder, input, of_input)};
    const TensorType gates = builder.type(inputs[0]);
    const std::int64_t hidden = gates.width() / gates_of(options.cell);
    const auto& stored = builder.graph().parameters;
    bool fits = stored[of_hidden.matrix].shape == Shape{hidden * gates_of(options.cell), hidden} &&
                gates.width() % gates_of(options.cell) == 0;
    std::vector<ParameterId> parameters{of_hidden.matrix};
    if (of_hidden.bias) {
        fits = fits && element_count(stored[*of_hidden.bias].shape) == gates.width();
        parameters.push_back(*of_hidden.bias);
    }
    for (const TensorId state : options.initial_state) {
        fits = fits && builder.type(state).elements() == hidden;
        inputs.push_back(state);
    }
    if (!fits) {
        throw ShapeError(fmt::format(
            "the hidden weights, bias or initial state do not fit {} hidden units", hidden));
    }
    return builder.add_node(std::make_shared<Recurrent>(gates, options, of_hidden.bias.has_value()),
                            inputs, parameters);
}

}  // namespace crosstile
