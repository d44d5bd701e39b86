#include <algorithm>
#include <cmath>

#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/attention.h"

namespace crosstile::onnx_import {
namespace {

enum AttentionInput : std::size_t {
    queries_input,
    keys_input,
    values_input,
    mask_input,
    past_keys_input,
    past_values_input,
    key_counts_input
};

/// From [sequences, heads, positions, width] to [sequences, positions, heads x width].
Value with_heads_joined(Algebra& algebra, const Value& x) {
    return x.rank() == 3
               ? x
               : algebra.reshape(algebra.transpose(x, {0, 2, 1, 3}), {x.shape[0], x.shape[2], -1});
}

Value with_heads_apart(Algebra& algebra, const Value& x, std::int64_t heads) {
    return x.rank() == 4
               ? x
               : algebra.transpose(algebra.reshape(x, {x.shape[0], x.shape[1], heads, -1}),
                                   {0, 2, 1, 3});
}

AttentionOptions attention_options(const OnnxNode& node) {
    const auto heads = [&](std::size_t input, const char* name) {
        const Value& x = node[input];
        const std::int64_t count = node.integer(name, x.rank() == 4 ? x.shape[1] : 1);
        require(count > 0 && (x.rank() == 3 || (x.rank() == 4 && count == x.shape[1])),
                "Attention over " + shape_text(x.shape) + " with this " + name);
        return count;
    };
    const auto window = [&](const char* name) {
        const std::int64_t size = node.integer(name, -1);
        return size < 0 ? std::nullopt : std::optional(size);
    };
    AttentionOptions options{.heads = heads(queries_input, "q_num_heads"),
                             .is_causal = node.flag("is_causal"),
                             .key_heads = heads(keys_input, "kv_num_heads"),
                             .left_window = window("left_window_size"),
                             .right_window = window("right_window_size"),
                             .soft_cap = node.number("softcap", 0)};
    require(heads(values_input, "kv_num_heads") == options.key_heads,
            "Attention with unequal numbers of key and value heads");
    if (node.attribute("scale") != nullptr) {
        options.scale = node.number("scale", 1);
    }
    // The first chooses an output that is refused, and all arithmetic is in float32.
    node.ignore({"qk_matmul_output_mode", "softmax_precision"});
    return options;
}

Value hiding_all_but(Algebra& algebra, const Value& seen, const Value& scores) {
    return algebra.apply("where", {seen, scores, constant_of({}, {-HUGE_VAL})});
}

/// As terms for the scores. A mask that is too short hides the keys after it.
Value additive_mask(const OnnxNode& node, std::int64_t keys) {
    Value mask = node[mask_input].type == bool_type
                     ? hiding_all_but(node.algebra, node[mask_input], constant_of({}, {0}))
                     : node[mask_input];
    const bool broadcasts = mask.rank() == 0 || (mask.shape.back() == 1 && node.opset < 24);
    if (broadcasts || mask.shape.back() >= keys) {
        return mask;
    }
    Shape columns = counting(0, keys);
    std::fill(columns.begin() + mask.shape.back(), columns.end(), -1);
    return node.algebra.select(mask, mask.shape.size() - 1, columns, -HUGE_VAL);
}

/// Each sequence's queries end with its own last key, so its window moves into the mask.
Value mask_for_key_counts(const OnnxNode& node, Value mask, std::int64_t queries, std::int64_t keys,
                          AttentionOptions& options) {
    Algebra& algebra = node.algebra;
    const Value counts = algebra.reshape(node[key_counts_input], {-1, 1, 1, 1});
    const Value key = list_of(counting(0, keys));
    const auto limit_by = [&](const char* comparison, std::int64_t shift) {
        const Value bounds = algebra.reshape(list_of(counting(shift - queries, shift)), {-1, 1});
        mask = hiding_all_but(
            algebra, algebra.apply(comparison, {key, algebra.apply("add", {counts, bounds})}),
            mask);
    };
    mask = hiding_all_but(algebra, algebra.apply("less", {key, counts}), mask);
    if (const auto left = std::exchange(options.left_window, std::nullopt)) {
        limit_by("greater_or_equal", -*left);
    }
    if (const auto right = std::exchange(options.right_window, std::nullopt)) {
        limit_by("less_or_equal", *right);
    }
    if (std::exchange(options.is_causal, false)) {
        limit_by("less_or_equal", 0);
    }
    return mask;
}

Outputs attention_node(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    AttentionOptions options = attention_options(node);
    Outputs outputs{node[queries_input], node[keys_input], node[values_input]};
    for (const std::size_t input : {keys_input, values_input}) {
        const std::size_t past = input == keys_input ? past_keys_input : past_values_input;
        if (node.has(past) || (input < node.is_used.size() && node.is_used[input])) {
            outputs[input] = with_heads_apart(algebra, node[input], options.key_heads.value_or(1));
        }
        if (node.has(past)) {
            options.cached_keys = node[past].shape.at(2);
            outputs[input] = algebra.concat({node[past], outputs[input]}, 2);
        }
    }
    std::vector<TensorId> inputs;
    for (const Value& operand : outputs) {
        inputs.push_back(algebra.tensor_of(with_heads_joined(algebra, operand)));
    }
    if (node.has(mask_input) || node.has(key_counts_input)) {
        const std::int64_t queries = node.builder().shape(inputs[queries_input])[1];
        const std::int64_t keys = node.builder().shape(inputs[keys_input])[1];
        const Value mask = node.has(mask_input) ? additive_mask(node, keys) : constant_of({}, {0});
        inputs.push_back(algebra.tensor_of(
            node.has(key_counts_input) ? mask_for_key_counts(node, mask, queries, keys, options)
                                       : mask));
    }
    const Value result = algebra.value_of(add_attention(node.builder(), inputs, options));
    outputs[0] = node[0].rank() == 4 ? with_heads_apart(algebra, result, options.heads) : result;
    return outputs;
}

}  // namespace

void add_attention_converters(Converters& converters) { converters["Attention"] = attention_node; }

}  // namespace crosstile::onnx_import
