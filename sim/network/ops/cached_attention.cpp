#include "sim/network/ops/cached_attention.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "models/analog/product.h"
#include "sim/network/ops/one_token.h"
#include "sim/network/ops/vector_norm.h"
#include "sim/network/ops/vector_operator.h"

namespace crosstile {
namespace {

/// To the nearest of 2^bits - 1 levels, of which the outermost is the largest magnitude.
void round_head(std::span<float> head, std::int64_t bits) {
    double largest = 0;
    for (const float value : head) {
        largest = std::max<double>(largest, std::abs(value));
    }
    if (largest == 0) {
        return;
    }
    const double step = largest / (std::ldexp(1.0, static_cast<int>(bits) - 1) - 1);
    for (float& value : head) {
        value = static_cast<float>(std::nearbyint(value / step) * step);
    }
}

float score_of(const float* query, const float* key, std::int64_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t index = 0; index < count; ++index) {
        sum += query[index] * key[index];
    }
    return sum;
}

class CacheKernel : public DigitalKernel {
public:
    CacheKernel(const CacheShape& shape, float scale, std::vector<HeadColumns> columns,
                std::optional<std::int64_t> bits)
        : shape_(shape), scale_(scale), columns_(std::move(columns)), bits_(bits) {}

    void forward(const Sample& sample, Range /*firings*/) override {
        Kept& kept = sequences_[sample.token.sequence];
        append(kept, sample);
        const Range seen = shape_.seen_from(sample.token.position);
        std::vector<float> scratch(static_cast<std::size_t>(seen.size()));
        float* shares = scratch.data();
        for (std::int64_t head = 0; head < shape_.heads; ++head) {
            const std::int64_t key_head = head / (shape_.heads / shape_.key_heads);
            const float* query = head_of(sample, 0, head);
            for (std::int64_t index = 0; index < seen.size(); ++index) {
                const float* key = entry(kept, seen.begin + index, key_head);
                shares[index] = scale_ * score_of(query, key, shape_.key_width);
            }
            softmax(shares, shares, seen.size());
            for (std::int64_t index = 0; index < seen.size(); ++index) {
                add_multiple(shares[index],
                             entry(kept, seen.begin + index, key_head) + shape_.key_width,
                             sample.output + head * shape_.value_width, shape_.value_width);
            }
        }
    }
    void backward(const Sample& /*sample*/, Range /*firings*/) override {
        throw std::logic_error("attention with a cache is not trained");
    }

private:
    /// A ring of positions. Each holds the key and then the value of one head after another.
    struct Kept {
        std::vector<float> words;
        std::int64_t length = 0;
    };

    [[nodiscard]] const float* head_of(const Sample& sample, std::size_t input,
                                       std::int64_t head) const {
        return sample.inputs[input] + columns_[input].first + head * columns_[input].stride;
    }
    [[nodiscard]] float* entry(Kept& kept, std::int64_t position, std::int64_t head) const {
        const std::int64_t slot = position % shape_.positions_kept(kept.length);
        return kept.words.data() + (slot * shape_.key_heads + head) * shape_.words_per_head();
    }
    void append(Kept& kept, const Sample& sample) const {
        const std::int64_t position = sample.token.position;
        if (position != 0 && position != kept.length) {
            throw std::logic_error("the tokens of a sequence came out of order");
        }
        kept.length = position + 1;
        kept.words.resize(static_cast<std::size_t>(shape_.positions_kept(kept.length) *
                                                   shape_.key_heads * shape_.words_per_head()));
        for (std::int64_t head = 0; head < shape_.key_heads; ++head) {
            float* key = entry(kept, position, head);
            float* value = std::copy_n(head_of(sample, 1, head), shape_.key_width, key);
            float* end = std::copy_n(head_of(sample, 2, head), shape_.value_width, value);
            if (bits_) {
                round_head({key, value}, *bits_);
                round_head({value, end}, *bits_);
            }
        }
    }

    CacheShape shape_;
    float scale_;
    std::vector<HeadColumns> columns_;
    std::optional<std::int64_t> bits_;
    std::map<std::int64_t, Kept> sequences_;
};

class CachedAttention : public Operator {
public:
    CachedAttention(TensorType output, const CacheShape& shape, float scale,
                    std::vector<HeadColumns> columns)
        : output_(std::move(output)), shape_(shape), scale_(scale), columns_(std::move(columns)) {}

    [[nodiscard]] std::string_view name() const override { return "cached_attention"; }
    [[nodiscard]] TensorType output_type() const override { return output_; }
    [[nodiscard]] std::optional<CacheShape> cache() const override { return shape_; }
    [[nodiscard]] Reach input_reach(std::size_t input) const override {
        return Reach::scattered((input == 0 ? shape_.heads : shape_.key_heads) *
                                columns_[input].width);
    }
    [[nodiscard]] Division division() const override {
        return {shape_.key_heads, {shape_.key_heads, shape_.key_heads, shape_.key_heads}};
    }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const Ops of_head{
            .add = 2, .compare = 1, .multiply = 2, .mac = shape_.words_per_head(), .special = 1};
        return {.forward = of_head.times(shape_.heads)};
    }
    [[nodiscard]] std::unique_ptr<Kernel> make_kernel(const KernelSetup& setup) const override {
        return std::make_unique<CacheKernel>(shape_, scale_, columns_, setup.cache_bits);
    }

private:
    TensorType output_;
    CacheShape shape_;
    float scale_;
    std::vector<HeadColumns> columns_;
};

}  // namespace

TensorId add_cached_attention(GraphBuilder& builder, TensorId query, TensorId key, TensorId value,
                              const CacheShape& shape, std::optional<double> scale,
                              std::vector<HeadColumns> columns) {
    if (shape.key_heads < 1 || shape.heads < 1 || shape.heads % shape.key_heads != 0) {
        throw ShapeError(
            fmt::format("{} heads cannot share {} key heads evenly", shape.heads, shape.key_heads));
    }
    const bool is_packed = !columns.empty();
    std::vector<TensorId> inputs{query, key, value};
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        inputs[input] = one_token(builder, inputs[input], "attention with a cache");
        const std::int64_t heads = input == 0 ? shape.heads : shape.key_heads;
        const std::int64_t width = input == 2 ? shape.value_width : shape.key_width;
        if (!is_packed) {
            columns.push_back({.width = width, .first = 0, .stride = width});
        }
        const HeadColumns& own = columns.at(input);
        const std::int64_t end = own.first + (heads - 1) * own.stride + width;
        const std::int64_t features = builder.type(inputs[input]).width();
        if (width < 1 || own.width != width || (is_packed ? end > features : end != features)) {
            throw ShapeError(fmt::format("expected {} heads of {} features, got {}", heads, width,
                                         shape_text(builder.shape(inputs[input]))));
        }
    }
    token_model_of(builder.graph());
    TensorType output = builder.type(inputs[0]);
    output.shape.back() = shape.heads * shape.value_width;
    const auto factor = static_cast<float>(scale.value_or(1 / std::sqrt(shape.key_width)));
    return builder.add_node(
        std::make_shared<CachedAttention>(output, shape, factor, std::move(columns)), inputs);
}

}  // namespace crosstile
