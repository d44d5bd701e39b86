#include <algorithm>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/attention.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/recurrent.h"

// Operators with a weight matrix or a window.

namespace crosstile::onnx_import {
namespace {

Shape spatial_part(const Shape& shape) {
    require(shape.size() >= 3 && shape.size() <= 5, "a window over the shape " + shape_text(shape));
    return {shape.begin() + 2, shape.end()};
}

/// `slack(axis)` is the padding that SAME asks for.
template <typename Slack>
WindowOptions window_of(const OnnxNode& node, const Shape& kernel, Slack slack,
                        bool is_padded_to_fit = false) {
    const std::size_t rank = spatial_part(node[0].shape).size();
    WindowOptions window{kernel, node.integers("strides", Shape(rank, 1)),
                         node.integers("dilations", Shape(rank, 1))};
    const Shape pads = node.integers("pads", Shape(2 * rank, 0));
    const auto fits = [&](const Shape& list) {
        return list.size() == rank && std::all_of(list.begin(), list.end(), [](std::int64_t entry) {
                   return entry > 0 && entry <= limits::vectors;
               });
    };
    if (!fits(kernel) || !fits(window.stride) || !fits(window.dilation) ||
        pads.size() != 2 * rank) {
        throw ShapeError("its kernel, strides, dilations and pads do not fit the input " +
                         shape_text(node[0].shape));
    }
    const std::string mode = node.text("auto_pad", "NOTSET");
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::int64_t total = std::max<std::int64_t>(
            slack(axis, window) + window.dilation[axis] * (kernel[axis] - 1) + 1, 0);
        const bool is_same = mode.starts_with("SAME") || is_padded_to_fit;
        window.pad_before.push_back(is_same ? (mode == "SAME_UPPER" ? total / 2 : total - total / 2)
                                            : pads[axis]);
        window.pad_after.push_back(is_same ? total - window.pad_before[axis] : pads[rank + axis]);
    }
    window.round_up = node.integer("ceil_mode", 0) != 0;
    return window;
}

WindowOptions sliding_window(const OnnxNode& node, const Shape& kernel) {
    return window_of(node, kernel, [&](std::size_t axis, const WindowOptions& window) {
        const std::int64_t size = node[0].shape[axis + 2];
        return (ceil_div(size, window.stride[axis]) - 1) * window.stride[axis] - size;
    });
}

Weights convolution_weights(const OnnxNode& node) {
    Weights weights{node.algebra.shared_parameter_of(node[1], node.type == "ConvTranspose")};
    if (node.has(2)) {
        weights.bias = node.algebra.parameter_of(node[2]);
    }
    return weights;
}

Value convolution(const OnnxNode& node) {
    const WindowOptions window = sliding_window(node, spatial_part(node[1].shape));
    return node.algebra.value_of(add_convolution(node.builder(), node.tensor(0),
                                                 convolution_weights(node), window,
                                                 node.integer("group", 1)));
}

Value transposed_convolution(const OnnxNode& node) {
    const Shape sizes = spatial_part(node[0].shape);
    const Shape extra = node.integers("output_padding", Shape(sizes.size(), 0));
    const Shape wanted = node.integers("output_shape");
    const auto slack = [&](std::size_t axis, const WindowOptions& window) {
        const std::int64_t size = wanted.empty() ? sizes[axis] * window.stride[axis]
                                                 : wanted.at(wanted.size() - sizes.size() + axis);
        return (sizes[axis] - 1) * window.stride[axis] + extra.at(axis) - size;
    };
    const WindowOptions window =
        window_of(node, spatial_part(node[1].shape), slack, !wanted.empty());
    return node.algebra.value_of(add_transposed_convolution(node.builder(), node.tensor(0),
                                                            convolution_weights(node), window,
                                                            extra, node.integer("group", 1)));
}

Value pool(const OnnxNode& node) {
    const PoolKind kind = node.type == "MaxPool" ? PoolKind::max
                                                 : (node.integer("count_include_pad", 0) != 0
                                                        ? PoolKind::average_with_padding
                                                        : PoolKind::average);
    return node.algebra.value_of(add_pool(node.builder(), node.tensor(0), kind,
                                          sliding_window(node, node.integers("kernel_shape"))),
                                 node[0].type);
}

Value with_last_axes_swapped(Algebra& algebra, const Value& x) {
    require(x.rank() >= 2, "transposing the shape " + shape_text(x.shape));
    Shape order = counting(0, x.rank());
    std::swap(order[order.size() - 1], order[order.size() - 2]);
    return algebra.transpose(x, order);
}

/// x times a constant [inputs, outputs].
Value linear(Algebra& algebra, const Value& x, const Value& matrix) {
    // A transposed table stays that table, so tied weights count once.
    const auto& original = matrix.constant->transpose_of;
    const Value stored =
        original ? Value{{matrix.shape[1], matrix.shape[0]}, matrix.type, original} : matrix;
    return algebra.value_of(add_linear(
        algebra.builder, x.tensor, {algebra.shared_parameter_of(stored, !original)}, !original));
}

Value constant_product(Algebra& algebra, const Value& a, const Value& b) {
    require(a.rank() >= 2 && b.rank() >= 2 && a.shape.back() == b.shape[b.shape.size() - 2],
            "the product of these constants");
    Shape left = a.shape;
    Shape right = b.shape;
    left.push_back(1);
    right.insert(right.end() - 2, 1);
    const Value terms =
        algebra.apply("multiply", {algebra.reshape(a, left), algebra.reshape(b, right)});
    Shape shape = terms.shape;
    shape.erase(shape.end() - 2);
    return derived(shape, a.type, {terms},
                   [terms, depth = static_cast<std::size_t>(a.shape.back()),
                    width = static_cast<std::size_t>(shape.back())] {
                       const Numbers products = terms.numbers();
                       Numbers sums(products.size() / depth, 0.0);
                       for (std::size_t index = 0; index < products.size(); ++index) {
                           sums[index / (depth * width) * width + index % width] += products[index];
                       }
                       return sums;
                   });
}

bool is_one_matrix(const Value& x) {
    return x.constant && x.rank() >= 2 && x.shape[x.shape.size() - 2] * x.shape.back() == x.size();
}

Value product(Algebra& algebra, const Value& a, const Value& b) {
    require(a.rank() > 0 && b.rank() > 0, "a matrix product of scalars");
    if (a.constant && b.constant) {
        return constant_product(algebra, a, b);
    }
    if (b.rank() == 1 && (b.constant || is_one_matrix(a))) {
        const Value column = product(algebra, a, algebra.reshape(b, {b.size(), 1}));
        return algebra.reshape(column, Shape(column.shape.begin(), column.shape.end() - 1));
    }
    if (is_one_matrix(b)) {
        const Value result =
            linear(algebra, a, algebra.reshape(b, Shape(b.shape.end() - 2, b.shape.end())));
        return a.rank() == 1 ? result
                             : algebra.reshape(
                                   result, broadcast_shape(result.shape, Shape(b.shape.size(), 1)));
    }
    if (is_one_matrix(a)) {
        return with_last_axes_swapped(algebra, product(algebra, with_last_axes_swapped(algebra, b),
                                                       with_last_axes_swapped(algebra, a)));
    }
    if (a.constant || b.constant) {
        algebra.builder.graph().assumptions.push_back(
            in_quotes(algebra.builder.layer().name) +
            " multiplies by a stack of constant matrices; it runs on a digital core, and they are "
            "not counted as weights.");
    }
    const TensorId left = algebra.tensor_of(a);
    const Value result = algebra.value_of(add_matmul(algebra.builder, left, algebra.tensor_of(b)));
    return a.rank() == 1 && b.rank() == 1 ? algebra.reshape(result, {}) : result;
}

Value scaled(Algebra& algebra, const Value& x, double factor) {
    return factor == 1 ? x : algebra.apply("multiply", {x, constant_of({}, {factor})});
}

Value gemm(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const auto operand = [&](std::size_t input, const char* flag) {
        return node.integer(flag, 0) != 0 ? algebra.transpose(node[input], {1, 0}) : node[input];
    };
    const Value a = operand(0, "transA");
    const Value result =
        scaled(algebra, product(algebra, a, operand(1, "transB")), node.number("alpha", 1));
    return node.has(2)
               ? algebra.apply("add", {result, scaled(algebra, node[2], node.number("beta", 1))})
               : result;
}

/// ONNX orders an LSTM's gates i, o, f, c and a GRU's z, r, h.
Value in_our_gate_order(Algebra& algebra, const Value& x, Cell cell) {
    const std::int64_t hidden = x.shape[0] / gates_of(cell);
    Shape rows;
    for (const std::int64_t gate :
         cell == Cell::lstm ? Shape{0, 2, 3, 1} : (cell == Cell::gru ? Shape{1, 0, 2} : Shape{0})) {
        const Shape own = counting(gate * hidden, (gate + 1) * hidden);
        rows.insert(rows.end(), own.begin(), own.end());
    }
    return algebra.select(x, 0, rows);
}

/// One entry along the first axis, without that axis.
Value entry_of(Algebra& algebra, const Value& x, std::int64_t index) {
    return algebra.reshape(algebra.slice(x, 0, index, index + 1),
                           Shape(x.shape.begin() + 1, x.shape.end()));
}

Weights recurrent_weights(const OnnxNode& node, Cell cell, std::int64_t direction, bool is_hidden) {
    Algebra& algebra = node.algebra;
    const Value matrix = entry_of(algebra, node[is_hidden ? 2 : 1], direction);
    Weights weights{algebra.parameter_of(in_our_gate_order(algebra, matrix, cell))};
    if (node.has(3)) {
        const Value biases =
            algebra.reshape(entry_of(algebra, node[3], direction), {2, matrix.shape[0]});
        weights.bias = algebra.parameter_of(
            in_our_gate_order(algebra, entry_of(algebra, biases, is_hidden ? 1 : 0), cell));
    }
    return weights;
}

void check_recurrent(const OnnxNode& node, Cell cell, std::int64_t steps) {
    require(node[1].rank() == 3 && node[2].rank() == 3 && node[1].shape[0] >= 1 &&
                node[1].shape[0] <= 2,
            "a recurrent layer with these shapes");
    require(
        !node.has(7) && !node.attributes.contains("clip") && node.integer("input_forget", 0) == 0,
        "a recurrent layer with peepholes, clipping or coupled gates");
    require(cell != Cell::gru || node.integer("linear_before_reset", 0) != 0,
            "a GRU with linear_before_reset=0");
    for (const std::int64_t length : node.has(4) ? node[4].integers() : Shape()) {
        require(length == steps, "sequence_lens shorter than the input");
    }
    const std::vector<std::string> usual = split(
        cell == Cell::lstm ? "sigmoid tanh tanh" : (cell == Cell::gru ? "sigmoid tanh" : "tanh"),
        ' ');
    const auto given =
        node.attributes.contains("activations") ? node.attributes.at("activations").texts : usual;
    for (std::size_t index = 0; index < given.size(); ++index) {
        require(lower_case(given[index]) == usual[index % usual.size()],
                "the recurrent activation " + in_quotes(given[index]));
    }
}

Outputs recurrent(const OnnxNode& node, Cell cell) {
    Algebra& algebra = node.algebra;
    const bool is_batch_first = node.integer("layout", 0) != 0;
    const Value sequences =
        algebra.transpose(node[0], is_batch_first ? Shape{0, 1, 2} : Shape{1, 0, 2});
    const std::int64_t steps = sequences.shape[1];
    check_recurrent(node, cell, steps);
    const std::int64_t hidden = node[2].shape[2];
    const bool emits_cell = node.is_used.size() > 2 && node.is_used[2];
    std::vector<std::size_t> states;
    for (const std::size_t input : {5U, 6U}) {
        const Numbers known =
            node.has(input) && node[input].constant && !node[input].constant->is_missing
                ? node[input].numbers()
                : Numbers{1};
        if (node.has(input) &&
            std::any_of(known.begin(), known.end(), [](double number) { return number != 0; })) {
            states =
                cell == Cell::lstm ? std::vector<std::size_t>{5, 6} : std::vector<std::size_t>{5};
        }
    }
    std::vector<Value> all_steps;
    std::vector<Value> last_steps;
    for (std::int64_t direction = 0; direction < node[1].shape[0]; ++direction) {
        const Weights of_input = recurrent_weights(node, cell, direction, false);
        const Weights of_hidden = recurrent_weights(node, cell, direction, true);
        RecurrentOptions options{
            cell, direction == 1 || node.text("direction", "forward") == "reverse", emits_cell};
        std::vector<Value> results;
        for (std::int64_t sequence = 0; sequence < sequences.shape[0]; ++sequence) {
            options.initial_state.clear();
            for (const std::size_t input : states) {
                const Value given = node.has(input)
                                        ? entry_of(algebra,
                                                   entry_of(algebra, node[input],
                                                            is_batch_first ? sequence : direction),
                                                   is_batch_first ? direction : sequence)
                                        : algebra.expand(constant_of({}, {0}), {hidden});
                options.initial_state.push_back(algebra.tensor_of(given));
            }
            const TensorId result = add_recurrent(
                node.builder(), algebra.tensor_of(entry_of(algebra, sequences, sequence)), of_input,
                of_hidden, options);
            results.push_back(algebra.reshape(algebra.value_of(result), {steps, 1, 1, -1}));
        }
        all_steps.push_back(algebra.concat(results, 2));
        last_steps.push_back(
            entry_of(algebra, all_steps.back(), options.is_reversed ? 0 : steps - 1));
    }
    const Value last = algebra.transpose(algebra.concat(last_steps, 0),
                                         is_batch_first ? Shape{1, 0, 2} : Shape{0, 1, 2});
    return {algebra.transpose(algebra.slice(algebra.concat(all_steps, 1), 3, 0, hidden),
                              is_batch_first ? Shape{2, 0, 1, 3} : Shape{0, 1, 2, 3}),
            algebra.slice(last, 2, 0, hidden),
            algebra.slice(last, 2, hidden, emits_cell ? 2 * hidden : hidden)};
}

Value attention(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    require(!node.has(4) && !node.has(6) && node.number("softcap", 0) == 0,
            "Attention with a cache or a soft cap");
    const bool has_head_axis = node[0].rank() == 4;
    AttentionOptions options{has_head_axis ? node[0].shape[1] : node.integer("q_num_heads", 1),
                             std::nullopt, node.integer("is_causal", 0) != 0};
    if (node.attributes.contains("scale")) {
        options.scale = node.number("scale", 1);
    }
    std::vector<TensorId> inputs;
    for (std::size_t input = 0; input < 3; ++input) {
        const Value& given = node[input];
        const std::int64_t heads =
            has_head_axis ? given.shape.at(1)
                          : node.integer(input == 0 ? "q_num_heads" : "kv_num_heads", 1);
        require(heads > 0 && options.heads > 0 && options.heads % heads == 0,
                "Attention with these numbers of heads");
        Value split_up =
            has_head_axis
                ? algebra.transpose(given, {0, 2, 1, 3})
                : algebra.reshape(given, {given.shape.at(0), given.shape.at(1), heads, -1});
        Shape shared = counting(0, options.heads);
        std::transform(shared.begin(), shared.end(), shared.begin(),
                       [&](std::int64_t head) { return head * heads / options.heads; });
        split_up = algebra.select(split_up, 2, shared);
        inputs.push_back(algebra.tensor_of(
            algebra.reshape(split_up, {split_up.shape[0], split_up.shape[1], -1})));
    }
    if (node.has(3)) {
        inputs.push_back(algebra.tensor_of(
            node[3].type == bool_type
                ? algebra.apply("where", {node[3], constant_of({}, {0}), constant_of({}, {-1e30})})
                : node[3]));
    }
    const Value result = algebra.value_of(add_attention(node.builder(), inputs, options));
    return has_head_axis
               ? algebra.transpose(algebra.reshape(result, {1, result.shape[1], options.heads, -1}),
                                   {0, 2, 1, 3})
               : result;
}

}  // namespace

void add_weight_converters(Converters& converters) {
    converters.insert({{"Conv", single(convolution)},
                       {"ConvTranspose", single(transposed_convolution)},
                       {"MaxPool", single(pool)},
                       {"AveragePool", single(pool)},
                       {"Gemm", single(gemm)},
                       {"MatMul", single([](const OnnxNode& node) {
                            return product(node.algebra, node[0], node[1]);
                        })},
                       {"Attention", single(attention)},
                       {"LSTM", [](const OnnxNode& node) { return recurrent(node, Cell::lstm); }},
                       {"GRU", [](const OnnxNode& node) { return recurrent(node, Cell::gru); }},
                       {"RNN", [](const OnnxNode& node) { return recurrent(node, Cell::tanh); }}});
}

}  // namespace crosstile::onnx_import
