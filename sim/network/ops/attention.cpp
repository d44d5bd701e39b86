#include "sim/network/ops/attention.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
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

std::int64_t positions_of(const TensorType& type) { return type.shape[type.shape.size() - 2]; }

std::int64_t key_heads_of(const AttentionOptions& options) {
    return options.key_heads.value_or(options.heads);
}

/// A firing handles one query of one sequence, in all heads.
class Attention : public VectorOperator {
public:
    Attention(const std::vector<TensorType>& inputs, const AttentionOptions& options)
        : VectorOperator(with_width(inputs[0], options.columns[2].width * options.heads)),
          options_(options),
          heads_(options.heads),
          key_heads_(key_heads_of(options)),
          queries_(positions_of(inputs[0])),
          keys_(positions_of(inputs[1])),
          input_widths_{inputs[0].width(), inputs[1].width(), inputs[2].width()},
          key_width_(options.columns[0].width),
          value_width_(width() / heads_),
          scale_(static_cast<float>(options.scale.value_or(1 / std::sqrt(key_width_)))),
          cap_(static_cast<float>(options.soft_cap)) {
        if (inputs.size() > 3) {
            const std::size_t rank = std::max<std::size_t>(inputs[3].shape.size(), 4);
            const Shape strides =
                broadcast_strides(inputs[3].shape, storage_strides(inputs[3]), rank);
            mask_strides_.assign(strides.end() - 4, strides.end());
        }
    }

    [[nodiscard]] std::string_view name() const override { return "attention"; }
    [[nodiscard]] const AttentionOptions& options() const { return options_; }
    [[nodiscard]] Reach input_reach(std::size_t input) const override {
        if (input == 3) {
            return Reach::scattered(keys_ * (mask_strides_[1] == 0 ? 1 : heads_));
        }
        Reach reach = input == 0 ? Reach::same() : Reach::whole();
        if (input > 0 && firings() > queries_) {
            reach = Reach::custom([this](std::int64_t query) {
                return Span{first_key(query), first_key(query) + keys_, keys_};
            });
            reach.is_held = true;
        }
        const std::int64_t used =
            (input == 0 ? heads_ : key_heads_) * options_.columns[input].width;
        if (used < input_widths_.at(input)) {
            reach.words = input == 0 ? used : used * keys_;
        }
        return reach;
    }
    [[nodiscard]] bool passes_gradient(std::size_t input) const override { return input < 3; }
    [[nodiscard]] TrainingNeeds training_needs() const override {
        return {.inputs = true, .saved_words = heads_ * keys_};
    }
    [[nodiscard]] Division division() const override {
        const bool has_mask_for_each = !mask_strides_.empty() && mask_strides_[1] != 0;
        return {heads_, {heads_, key_heads_, key_heads_, has_mask_for_each ? heads_ : 1}};
    }
    [[nodiscard]] std::optional<Visibility> visibility() const override {
        if (!options_.is_causal && !options_.left_window && !options_.right_window) {
            return std::nullopt;
        }
        return Visibility{keys_, [this](std::int64_t query) {
                              return std::max<std::int64_t>(seen_by(query).size(), 0);
                          }};
    }
    /// With every key, hidden or not.
    [[nodiscard]] Work work(Task /*task*/) const override {
        const std::int64_t macs = key_width_ + value_width_;
        const bool hides = options_.is_causal || options_.left_window || options_.right_window ||
                           !mask_strides_.empty();
        const std::int64_t caps = cap_ > 0 ? 1 : 0;
        const Ops forward{.add = hides ? 3 : 2,
                          .compare = 1,
                          .multiply = 2 + caps,
                          .mac = macs,
                          .special = 1 + caps};
        const Ops backward{.add = 2 + caps, .multiply = 3 + 2 * caps, .mac = 2 * macs};
        return {.forward = forward.times(heads_ * keys_),
                .backward = backward.times(heads_ * keys_)};
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t query) const override {
        std::vector<float> scratch(static_cast<std::size_t>(keys_));
        const Range seen = seen_by(query);
        for (std::int64_t head = 0; head < heads_; ++head) {
            float* shares = sample.saved == nullptr
                                ? scratch.data()
                                : sample.saved + (query * heads_ + head) * keys_;
            bool sees_any = false;
            for (std::int64_t key = seen.begin; key < seen.end; ++key) {
                shares[key] = score(sample, query, head, key) + mask(sample, query, head, key);
                sees_any = sees_any || shares[key] != -HUGE_VALF;
            }
            if (!sees_any) {
                std::fill_n(shares, keys_, 0.0F);
                continue;
            }
            softmax(shares + seen.begin, shares + seen.begin, seen.size());
            for (std::int64_t key = seen.begin; key < seen.end; ++key) {
                add_scaled(shares[key], sample.inputs[2] + key_place(2, query, head, key),
                           sample.output + (query * heads_ + head) * value_width_, value_width_);
            }
        }
    }

    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t query) const override {
        std::vector<float> scratch(static_cast<std::size_t>(keys_));
        float* share_gradients = scratch.data();
        const auto& to = sample.input_gradients;
        for (std::int64_t head = 0; head < heads_; ++head) {
            const std::int64_t own = query * heads_ + head;
            const float* shares = sample.saved + own * keys_;
            const float* gradient = sample.output_gradient + own * value_width_;
            for (std::int64_t key = 0; key < keys_; ++key) {
                share_gradients[key] =
                    dot(gradient, sample.inputs[2] + key_place(2, query, head, key), value_width_);
            }
            const float shared = dot(shares, share_gradients, keys_);
            for (std::int64_t key = 0; key < keys_; ++key) {
                const std::int64_t other = key_place(1, query, head, key);
                const float capped = cap_ > 0 ? score(sample, query, head, key) / cap_ : 0.0F;
                const float slope =
                    scale_ * shares[key] * (share_gradients[key] - shared) * (1 - capped * capped);
                if (to[0] != nullptr) {
                    add_scaled(slope, sample.inputs[1] + other, to[0] + place(0, query, head),
                               key_width_);
                }
                if (to[1] != nullptr) {
                    add_scaled(slope, sample.inputs[0] + place(0, query, head), to[1] + other,
                               key_width_);
                }
                if (to[2] != nullptr) {
                    add_scaled(shares[key], gradient, to[2] + key_place(2, query, head, key),
                               value_width_);
                }
            }
        }
    }

private:
    /// The vector at which the keys of the query's sequence start.
    [[nodiscard]] std::int64_t first_key(std::int64_t query) const {
        return query / queries_ * keys_;
    }
    /// Where a head of one of an input's vectors is stored.
    [[nodiscard]] std::int64_t place(std::size_t input, std::int64_t vector,
                                     std::int64_t head) const {
        const HeadColumns& columns = options_.columns[input];
        return vector * input_widths_[input] + columns.first + head * columns.stride;
    }
    /// Of the key or the value that a head of a query meets.
    [[nodiscard]] std::int64_t key_place(std::size_t input, std::int64_t query, std::int64_t head,
                                         std::int64_t key) const {
        return place(input, first_key(query) + key, head / (heads_ / key_heads_));
    }
    [[nodiscard]] Range seen_by(std::int64_t query) const {
        const std::int64_t own = query % queries_ + options_.cached_keys;
        const std::optional<std::int64_t> ahead = options_.is_causal ? 0 : options_.right_window;
        return {options_.left_window ? std::max<std::int64_t>(own - *options_.left_window, 0) : 0,
                ahead ? std::min(own + *ahead + 1, keys_) : keys_};
    }
    [[nodiscard]] float score(const Sample& sample, std::int64_t query, std::int64_t head,
                              std::int64_t key) const {
        const float scaled =
            scale_ * dot(sample.inputs[0] + place(0, query, head),
                         sample.inputs[1] + key_place(1, query, head, key), key_width_);
        return cap_ > 0 ? cap_ * std::tanh(scaled / cap_) : scaled;
    }
    [[nodiscard]] float mask(const Sample& sample, std::int64_t query, std::int64_t head,
                             std::int64_t key) const {
        return mask_strides_.empty()
                   ? 0.0F
                   : sample
                         .inputs[3][query / queries_ * mask_strides_[0] + head * mask_strides_[1] +
                                    query % queries_ * mask_strides_[2] + key * mask_strides_[3]];
    }

    AttentionOptions options_;
    std::int64_t heads_;
    std::int64_t key_heads_;
    std::int64_t queries_;  ///< Of one sequence, as `keys_` is.
    std::int64_t keys_;
    std::array<std::int64_t, 3> input_widths_;
    std::int64_t key_width_;
    std::int64_t value_width_;
    float scale_;
    float cap_;
    Shape mask_strides_;  ///< Along sequences, heads, queries and keys.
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
    [[nodiscard]] Division division() const override { return {width(), {1, width()}}; }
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
    const std::int64_t key_heads = key_heads_of(options);
    if (key_heads < 1 || options.heads < 1 || options.heads % key_heads != 0) {
        throw ShapeError(
            fmt::format("{} heads cannot share {} key heads evenly", options.heads, key_heads));
    }
    AttentionOptions placed = options;
    std::vector<TensorType> types;
    for (TensorId& input : inputs) {
        const Shape shape = builder.shape(input);
        if (types.size() < 3) {
            const std::int64_t heads = types.empty() ? options.heads : key_heads;
            if (shape.size() < 2 || (options.columns.empty() && shape.back() % heads != 0)) {
                throw ShapeError(
                    fmt::format("expected [positions, features] with features that divide into {} "
                                "heads, got {}",
                                heads, shape_text(shape)));
            }
            if (options.columns.empty()) {
                placed.columns.push_back({shape.back() / heads, 0, shape.back() / heads});
            }
            input = stream_along(builder, input, shape.size() - 1);
        }
        types.push_back(builder.type(input));
    }
    const std::int64_t sequences = types[0].vectors() / positions_of(types[0]);
    const std::int64_t keys = positions_of(types[1]);
    if (placed.columns[0].width != placed.columns[1].width || positions_of(types[2]) != keys ||
        types[1].vectors() != sequences * keys || types[2].vectors() != sequences * keys) {
        throw ShapeError(fmt::format("the queries {}, keys {} and values {} do not fit",
                                     shape_text(types[0].shape), shape_text(types[1].shape),
                                     shape_text(types[2].shape)));
    }
    const Shape scores{sequences, options.heads, positions_of(types[0]), keys};
    check_shape(scores);
    if (types.size() > 3 &&
        element_count(broadcast_shape(scores, types[3].shape)) != element_count(scores)) {
        throw ShapeError(fmt::format("the mask {} does not fit the scores {}",
                                     shape_text(types[3].shape), shape_text(scores)));
    }
    return builder.add_node(std::make_shared<Attention>(types, placed), inputs);
}

const AttentionOptions* attention_options(const Operator& op) {
    const auto* attention = dynamic_cast<const Attention*>(&op);
    return attention == nullptr ? nullptr : &attention->options();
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
