#include "sim/network/ops/attention.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/network/ops/rearrange.h"
#include "sim/network/ops/vector_norm.h"

namespace crosstile {
namespace {

/// Unlike add_multiple, it rounds the product before the sum.
void add_scaled(float factor, const float* from, float* to, std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] += factor * from[index];
    }
}

float dot(const float* a, const float* b, std::int64_t count) {
    return std::inner_product(a, a + count, b, 0.0F);
}

TensorType with_width(TensorType type, std::int64_t width) {
    type.shape[type.vector_axis] = width;
    return type;
}

class Attention : public VectorOperator {
public:
    Attention(const std::vector<TensorType>& inputs, const AttentionOptions& options)
        : VectorOperator(with_width(inputs[0], inputs[2].width())),
          heads_(options.heads),
          keys_(inputs[1].vectors()),
          key_width_(inputs[0].width() / heads_),
          value_width_(width() / heads_),
          scale_(static_cast<float>(options.scale.value_or(1 / std::sqrt(key_width_)))),
          is_causal_(options.is_causal) {
        if (inputs.size() > 3) {
            const std::size_t rank = std::max<std::size_t>(inputs[3].shape.size(), 3);
            const Shape strides =
                broadcast_strides(inputs[3].shape, storage_strides(inputs[3]), rank);
            mask_strides_.assign(strides.end() - 3, strides.end());
        }
    }

    [[nodiscard]] std::string_view name() const override { return "attention"; }
    [[nodiscard]] Reach input_reach(std::size_t input) const override {
        if (input == 3) {
            return Reach::scattered(keys_ * (mask_strides_[0] == 0 ? 1 : heads_));
        }
        return input == 0 ? Reach::same() : Reach::whole();
    }
    [[nodiscard]] bool passes_gradient(std::size_t input) const override { return input < 3; }
    [[nodiscard]] TrainingNeeds training_needs() const override {
        return {.inputs = true, .saved_words = heads_ * keys_};
    }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const std::int64_t macs = key_width_ + value_width_;
        const std::int64_t masks = is_causal_ || !mask_strides_.empty() ? 1 : 0;
        return {
            .forward =
                Ops{.add = 2 + masks, .compare = 1, .multiply = 2, .mac = macs, .special = 1}.times(
                    heads_ * keys_),
            .backward = Ops{.add = 2, .multiply = 3, .mac = 2 * macs}.times(heads_ * keys_)};
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t query) const override {
        std::vector<float> scratch(static_cast<std::size_t>(keys_));
        const std::int64_t seen = is_causal_ ? std::min(query + 1, keys_) : keys_;
        for (std::int64_t head = 0; head < heads_; ++head) {
            float* shares = sample.saved == nullptr
                                ? scratch.data()
                                : sample.saved + (query * heads_ + head) * keys_;
            for (std::int64_t key = 0; key < seen; ++key) {
                shares[key] = scale_ * dot(sample.inputs[0] + key_at(query, head),
                                           sample.inputs[1] + key_at(key, head), key_width_);
                if (!mask_strides_.empty()) {
                    shares[key] +=
                        sample.inputs[3][head * mask_strides_[0] + query * mask_strides_[1] +
                                         key * mask_strides_[2]];
                }
            }
            softmax(shares, shares, seen);
            for (std::int64_t key = 0; key < seen; ++key) {
                add_scaled(shares[key], sample.inputs[2] + value_at(key, head),
                           sample.output + value_at(query, head), value_width_);
            }
        }
    }

    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t query) const override {
        std::vector<float> scratch(static_cast<std::size_t>(keys_));
        float* share_gradients = scratch.data();
        const auto& to = sample.input_gradients;
        for (std::int64_t head = 0; head < heads_; ++head) {
            const float* shares = sample.saved + (query * heads_ + head) * keys_;
            const float* gradient = sample.output_gradient + value_at(query, head);
            for (std::int64_t key = 0; key < keys_; ++key) {
                share_gradients[key] =
                    dot(gradient, sample.inputs[2] + value_at(key, head), value_width_);
            }
            const float shared = dot(shares, share_gradients, keys_);
            for (std::int64_t key = 0; key < keys_; ++key) {
                const float score = scale_ * shares[key] * (share_gradients[key] - shared);
                if (to[0] != nullptr) {
                    add_scaled(score, sample.inputs[1] + key_at(key, head),
                               to[0] + key_at(query, head), key_width_);
                }
                if (to[1] != nullptr) {
                    add_scaled(score, sample.inputs[0] + key_at(query, head),
                               to[1] + key_at(key, head), key_width_);
                }
                if (to[2] != nullptr) {
                    add_scaled(shares[key], gradient, to[2] + value_at(key, head), value_width_);
                }
            }
        }
    }

private:
    [[nodiscard]] std::int64_t key_at(std::int64_t position, std::int64_t head) const {
        return (position * heads_ + head) * key_width_;
    }
    [[nodiscard]] std::int64_t value_at(std::int64_t position, std::int64_t head) const {
        return (position * heads_ + head) * value_width_;
    }

    std::int64_t heads_;
    std::int64_t keys_;
    std::int64_t key_width_;
    std::int64_t value_width_;
    float scale_;
    bool is_causal_;
    Shape mask_strides_;  ///< Along heads, queries and keys.
};

TensorType product_type(const Shape& left, const Shape& right) {
    Shape shape =
        broadcast_shape(Shape(left.begin(), left.end() - 2), Shape(right.begin(), right.end() - 2));
    shape.insert(shape.end(), {left[left.size() - 2], right.back()});
    return {shape, shape.size() - 1};
}

/// A firing gives one row of the result. The right operand may stream along either of its axes.
class MatMul : public VectorOperator {
public:
    MatMul(const TensorType& left, TensorType right)
        : VectorOperator(product_type(left.shape, right.shape)),
          right_(std::move(right)),
          depth_(left.width()),
          left_strides_(
              broadcast_strides(left.shape, storage_strides(left), output().shape.size())),
          right_strides_(
              broadcast_strides(right_.shape, storage_strides(right_), output().shape.size())),
          depth_stride_(std::exchange(right_strides_[right_strides_.size() - 2], 0)) {}

    [[nodiscard]] std::string_view name() const override { return "matmul"; }
    [[nodiscard]] TrainingNeeds training_needs() const override { return {.inputs = true}; }
    [[nodiscard]] Work work(Task /*task*/) const override {
        return {.forward = Ops{.mac = depth_}.times(width()),
                .backward = Ops{.mac = 2 * depth_}.times(width())};
    }
    [[nodiscard]] Reach input_reach(std::size_t input) const override {
        const std::int64_t words = input == 0 ? depth_ : right_.width();
        const std::int64_t vectors = input == 0 ? 1 : depth_ * width() / words;
        const Shape& strides = input == 0 ? left_strides_ : right_strides_;
        Reach reach = Reach::custom([this, words, vectors, &strides](std::int64_t row) {
            const std::int64_t first = offset_of_vector(output(), row, strides) / words;
            return Span{first, first + vectors, vectors};
        });
        reach.is_held = true;
        return reach;
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t row) const override {
        for_each_product(row, [&](std::int64_t left, std::int64_t right, std::int64_t out) {
            sample.output[out] += sample.inputs[0][left] * sample.inputs[1][right];
        });
    }
    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t row) const override {
        for_each_product(row, [&](std::int64_t left, std::int64_t right, std::int64_t out) {
            if (sample.input_gradients[0] != nullptr) {
                sample.input_gradients[0][left] +=
                    sample.output_gradient[out] * sample.inputs[1][right];
            }
            if (sample.input_gradients[1] != nullptr) {
                sample.input_gradients[1][right] +=
                    sample.output_gradient[out] * sample.inputs[0][left];
            }
        });
    }

private:
    template <typename Visit>
    void for_each_product(std::int64_t row, Visit visit) const {
        const std::int64_t left = offset_of_vector(output(), row, left_strides_);
        const std::int64_t right = offset_of_vector(output(), row, right_strides_);
        for (std::int64_t term = 0; term < depth_; ++term) {
            for (std::int64_t column = 0; column < width(); ++column) {
                visit(left + term, right + term * depth_stride_ + column * right_strides_.back(),
                      row * width() + column);
            }
        }
    }

    TensorType right_;
    std::int64_t depth_;
    Shape left_strides_;
    Shape right_strides_;
    std::int64_t depth_stride_;
};

}  // namespace

TensorId add_attention(GraphBuilder& builder, std::vector<TensorId> inputs,
                       const AttentionOptions& options) {
    std::vector<TensorType> types;
    for (TensorId& input : inputs) {
        const Shape shape = builder.shape(input);
        if (types.size() < 3) {
            if (shape.size() < 2 ||
                shape[shape.size() - 2] * shape.back() != element_count(shape) ||
                shape.back() % options.heads != 0) {
                throw ShapeError(
                    fmt::format("expected [positions, features] with features that divide into {} "
                                "heads, got {}",
                                options.heads, shape_text(shape)));
            }
            input = stream_along(builder, input, shape.size() - 1);
        }
        types.push_back(builder.type(input));
    }
    if (types[0].width() != types[1].width() || types[1].vectors() != types[2].vectors()) {
        throw ShapeError(fmt::format("the queries {}, keys {} and values {} do not fit",
                                     shape_text(types[0].shape), shape_text(types[1].shape),
                                     shape_text(types[2].shape)));
    }
    const Shape scores{options.heads, types[0].vectors(), types[1].vectors()};
    check_shape(scores);
    if (types.size() > 3 &&
        element_count(broadcast_shape(scores, types[3].shape)) != element_count(scores)) {
        throw ShapeError(fmt::format("the mask {} does not fit the scores {}",
                                     shape_text(types[3].shape), shape_text(scores)));
    }
    return builder.add_node(std::make_shared<Attention>(types, options), inputs);
}

TensorId add_matmul(GraphBuilder& builder, TensorId left, TensorId right) {
    const Shape a = builder.shape(left);
    const Shape b = builder.shape(right);
    if (a.back() != b[b.size() > 1 ? b.size() - 2 : 0]) {
        throw ShapeError(fmt::format("cannot multiply {} by {}", shape_text(a), shape_text(b)));
    }
    if (a.size() == 1 || b.size() == 1) {
        const TensorId product =
            a.size() == 1 ? add_matmul(builder, add_reshape(builder, left, {1, a[0]}), right)
                          : add_matmul(builder, left, add_reshape(builder, right, {b[0], 1}));
        Shape shape = builder.shape(product);
        shape.erase(shape.end() - (a.size() == 1 && b.size() > 1 ? 2 : 1));
        return add_reshape(builder, product, shape);
    }
    left = stream_along(builder, left, a.size() - 1);
    right =
        stream_along(builder, right,
                     builder.type(right).vector_axis == b.size() - 2 ? b.size() - 2 : b.size() - 1);
    return builder.add_node(std::make_shared<MatMul>(builder.type(left), builder.type(right)),
                            {left, right});
}

}  // namespace crosstile
