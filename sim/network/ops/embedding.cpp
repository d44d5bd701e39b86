#include "sim/network/ops/embedding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

class Embedding : public VectorOperator {
public:
    Embedding(TensorType indices, const Shape& output, std::int64_t rows, NegativeIndices negatives)
        : VectorOperator({output, output.size() - 1}),
          indices_(std::move(indices)),
          rows_(rows),
          lowest_(negatives == NegativeIndices::are_refused ? 0 : -rows) {}

    [[nodiscard]] std::string_view name() const override { return "embedding"; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override {
        return Reach::scattered(1);
    }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.backward = Ops{.add = 1}.times(width())};
    }
    [[nodiscard]] TrainingNeeds training_needs() const override { return {.inputs = true}; }
    [[nodiscard]] std::int64_t looked_up_words() const override { return width(); }
    [[nodiscard]] bool passes_gradient(std::size_t /*input*/) const override { return false; }

    void forward(const KernelSetup& setup, const Sample& sample,
                 std::int64_t firing) const override {
        std::copy_n(values_of(setup, 0) + row_start(sample, firing), width(),
                    sample.output + firing * width());
    }
    void backward(const KernelSetup& setup, const Sample& sample,
                  std::int64_t firing) const override {
        float* row = gradient_of(setup, 0) + row_start(sample, firing);
        std::transform(row, row + width(), sample.output_gradient + firing * width(), row,
                       std::plus<>());
    }

private:
    [[nodiscard]] std::int64_t row_start(const Sample& sample, std::int64_t firing) const {
        const float index = sample.inputs[0][storage_offset(indices_, firing)];
        if (!(index >= static_cast<float>(lowest_) && index < static_cast<float>(rows_)) ||
            index != std::floor(index)) {
            throw ValueError(fmt::format("expected whole indices from {} to {}, got {}", lowest_,
                                         rows_ - 1, index));
        }
        return (static_cast<std::int64_t>(index) + rows_) % rows_ * width();
    }

    TensorType indices_;
    std::int64_t rows_;
    std::int64_t lowest_;
};

}  // namespace

TensorId add_embedding(GraphBuilder& builder, TensorId indices, ParameterId table,
                       NegativeIndices negatives) {
    const Shape stored = builder.graph().parameters[table].shape;
    if (stored.size() != 2) {
        throw ShapeError("expected a table with two axes, got " + shape_text(stored));
    }
    builder.graph().tensors[indices].holds_indices = true;
    Shape output = builder.shape(indices);
    output.push_back(stored[1]);
    return builder.add_node(
        std::make_shared<Embedding>(builder.type(indices), output, stored[0], negatives), {indices},
        {table});
}

}  // namespace crosstile
