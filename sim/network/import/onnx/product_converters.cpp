#include <algorithm>

#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/attention.h"
#include "sim/network/ops/matrix_product.h"

// Matrix products. One with a constant matrix has weights, and so can go on tiles.

namespace crosstile::onnx_import {
namespace {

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
    const Shape stack = broadcast_shape(Shape(a.shape.begin(), a.shape.end() - 2),
                                        Shape(b.shape.begin(), b.shape.end() - 2));
    const auto stacked = [&](std::int64_t rows, std::int64_t columns) {
        Shape shape = stack;
        shape.insert(shape.end(), {rows, columns});
        return shape;
    };
    const std::int64_t rows = a.shape[a.shape.size() - 2];
    const std::int64_t depth = a.shape.back();
    const std::int64_t columns = b.shape.back();
    const Value left = algebra.expand(a, stacked(rows, depth));
    const Value right = algebra.expand(b, stacked(depth, columns));
    const Shape shape = stacked(rows, columns);
    return derived(shape, a.type, {left, right}, [=] {
        const Numbers factors = left.numbers();
        const Numbers others = right.numbers();
        Numbers sums(static_cast<std::size_t>(element_count(shape)), 0.0);
        for (std::int64_t index = 0; index < left.size(); ++index) {
            const std::int64_t row = index / depth;
            const double* from = others.data() + (row / rows * depth + index % depth) * columns;
            double* to = sums.data() + row * columns;
            for (std::int64_t column = 0; column < columns; ++column) {
                to[column] += factors[static_cast<std::size_t>(index)] * from[column];
            }
        }
        return sums;
    });
}

bool is_one_matrix(const Value& x) {
    return x.constant && x.rank() >= 2 && x.shape[x.shape.size() - 2] * x.shape.back() == x.size();
}

Value product(Algebra& algebra, const Value& a, const Value& b) {
    require(a.rank() > 0 && b.rank() > 0, "a matrix product of scalars");
    if (a.constant && b.constant && b.rank() > 1) {
        Value result =
            constant_product(algebra, a.rank() > 1 ? a : algebra.reshape(a, {1, a.size()}), b);
        if (a.rank() == 1) {
            result.shape.erase(result.shape.end() - 2);
        }
        return result;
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
        return node.flag(flag) && node[input].rank() > 1
                   ? with_last_axes_swapped(algebra, node[input])
                   : node[input];
    };
    const Value a = operand(0, "transA");
    const Value result =
        scaled(algebra, product(algebra, a, operand(1, "transB")), node.number("alpha", 1));
    const double beta = node.number("beta", 1);
    node.ignore_input(2);  // where beta is 0
    return node.has(2) && beta != 0 ? algebra.apply("add", {result, scaled(algebra, node[2], beta)})
                                    : result;
}

}  // namespace

void add_product_converters(Converters& converters) {
    converters["Gemm"] = single(gemm);
    converters["MatMul"] =
        single([](const OnnxNode& node) { return product(node.algebra, node[0], node[1]); });
}

}  // namespace crosstile::onnx_import
