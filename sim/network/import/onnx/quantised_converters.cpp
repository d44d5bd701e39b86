#include <algorithm>

#include "sim/network/import/onnx/element_type.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/quantise.h"

// Quantisers, and the operators on codes that onnxruntime's quantisation writes. Each of those is
// read as the plain operator between quantisers, so it is mapped as its QDQ form is.

namespace crosstile::onnx_import {
namespace {

/// value = (code - zero) * scale.
struct Grid {
    Value scale;
    Value zero;
    std::int64_t axis = 1;   ///< Along which a list of scales runs.
    std::int64_t block = 0;  ///< Above 0, so many neighbours along the axis share a scale.

    /// Whether the Quantiser operator can hold it.
    [[nodiscard]] bool is_plain() const {
        return scale.constant && zero.constant && scale.size() == zero.size() &&
               (scale.size() == 1 || (block == 0 && scale.rank() == 1));
    }
};

/// From a scale and the zero point after it. Without the latter, codes have the type `type`.
Grid grid_at(const OnnxNode& node, std::size_t scale, std::int32_t type, std::int64_t axis = 1) {
    return {node[scale],
            node.has(scale + 1)
                ? node[scale + 1]
                : node.algebra.expand(constant_of({}, {0}, type), node[scale].shape),
            axis};
}

/// A scale or zero point, shaped to broadcast against `x`.
Value along_its_axis(Algebra& algebra, const Value& factor, const Value& x, const Grid& grid) {
    if (factor.size() == 1) {
        return algebra.reshape(factor, {});
    }
    const std::size_t axis = axis_of(grid.axis, x.shape);
    if (grid.block > 0) {
        Shape blocks = counting(0, x.shape[axis]);
        std::transform(blocks.begin(), blocks.end(), blocks.begin(),
                       [&](std::int64_t index) { return index / grid.block; });
        return algebra.select(factor, axis, blocks);
    }
    Shape shape(x.shape.size() - axis, 1);
    shape[0] = x.shape[axis];
    return factor.rank() > 1 ? factor : algebra.reshape(factor, shape);
}

Value through_quantiser(Algebra& algebra, const Value& x, const Grid& grid,
                        std::optional<Quantiser::Codes> codes) {
    const TensorId result = add_quantiser(
        algebra.builder, x.tensor, grid.axis,
        {algebra.parameter_of(grid.scale, false), algebra.parameter_of(grid.zero, false)}, codes);
    return {x.shape, codes ? grid.zero.type : float_type, nullptr, result};
}

Value quantised(Algebra& algebra, const Value& x, const Grid& grid) {
    const NumberFormat format = format_of(grid.zero.type);
    require(format.fraction_bits == 0 && format.highest < 0x1p16,
            "quantising to the element type " + std::to_string(grid.zero.type));
    const Quantiser::Codes codes{static_cast<float>(format.lowest),
                                 static_cast<float>(format.highest)};
    if (!x.constant && grid.is_plain()) {
        return through_quantiser(algebra, x, grid, codes);
    }
    const Value steps = algebra.activate(
        "round", algebra.apply("divide", {x, along_its_axis(algebra, grid.scale, x, grid)}));
    Value result = algebra.activate(
        "clip", algebra.apply("add", {steps, along_its_axis(algebra, grid.zero, x, grid)}),
        std::pair{codes.lowest, codes.highest});
    result.type = grid.zero.type;
    if (!result.constant) {
        Tensor& tensor = algebra.builder.graph().tensors[result.tensor];
        tensor.bits = codes.bits();
        tensor.lowest_code = codes.lowest;
    }
    return result;
}

Value dequantised(Algebra& algebra, const Value& x, const Grid& grid) {
    if (!x.constant && grid.is_plain()) {
        return through_quantiser(algebra, x, grid, std::nullopt);
    }
    const Value steps = algebra.apply("subtract", {x, along_its_axis(algebra, grid.zero, x, grid)});
    Value result = algebra.apply("multiply", {steps, along_its_axis(algebra, grid.scale, x, grid)});
    result.type = float_type;
    if (result.constant && !grid.scale.constant->is_missing && grid.scale.size() > 0) {
        const Numbers scales = grid.scale.numbers();
        std::const_pointer_cast<Constant>(result.constant)->step =
            *std::min_element(scales.begin(), scales.end());
    }
    return result;
}

Grid grid_of_quantiser(const OnnxNode& node, std::int32_t type) {
    Grid grid = grid_at(node, 1, type, node.integer("axis", 1));
    grid.block = node.integer("block_size", 0);
    return grid;
}

Value quantise_node(const OnnxNode& node) {
    node.ignore({"saturate"});  // it is for floating-point codes
    if (node.integer("precision", 0) != float_type) {
        node.require_value("precision", 0);
    }
    const auto type = static_cast<std::int32_t>(node.integer("output_dtype", 0));
    return quantised(node.algebra, node[0], grid_of_quantiser(node, type == 0 ? uint8_type : type));
}

Value dequantise_node(const OnnxNode& node) {
    const auto type = static_cast<std::int32_t>(node.integer("output_dtype", 0));
    return cast_to(node.algebra,
                   dequantised(node.algebra, node[0], grid_of_quantiser(node, node[0].type)),
                   type == 0 ? float_type : type);
}

/// The 8-bit grid that spans the values of `x`, and zero.
Grid grid_spanning(Algebra& algebra, const Value& x) {
    const auto extreme = [&](Reduction reduction) {
        const TensorId all = add_reduce(algebra.builder, algebra.tensor_of(x), reduction,
                                        counting(0, x.rank()), true);
        return algebra.reshape(algebra.value_of(all), {});
    };
    const Value below =
        algebra.activate("relu", algebra.activate("negate", extreme(Reduction::min)));
    const Value span =
        algebra.apply("add", {algebra.activate("relu", extreme(Reduction::max)), below});
    const Value scale = algebra.apply(
        "where",
        {span, algebra.apply("divide", {span, constant_of({}, {255})}), constant_of({}, {1})});
    Value zero = algebra.activate("round", algebra.apply("divide", {below, scale}));
    zero.type = uint8_type;
    algebra.builder.graph().assumptions.emplace_back(
        "Dynamic quantisation finds a range for each sample, where a runtime finds one for the "
        "whole batch.");
    return {scale, zero};
}

Outputs dynamic_quantise_node(const OnnxNode& node) {
    const Grid grid = grid_spanning(node.algebra, node[0]);
    return {quantised(node.algebra, node[0], grid), grid.scale, grid.zero};
}

Value dynamically_rounded(Algebra& algebra, const Value& x) {
    const Grid grid = grid_spanning(algebra, x);
    return dequantised(algebra, quantised(algebra, x, grid), grid);
}

/// The values of an input of codes, whose scale and zero point follow it.
Value values_at(const OnnxNode& node, std::size_t input, std::int64_t axis = 1) {
    return dequantised(node.algebra, node[input], grid_at(node, input + 1, node[input].type, axis));
}

/// Codes less their zero point, if the node has one.
Value steps_at(const OnnxNode& node, std::size_t input, std::size_t zero, std::int64_t axis) {
    const Value& x = node[input];
    const Grid grid{constant_of({}, {1}), node.optional_input(zero).value_or(constant_of({}, {0})),
                    axis};
    if (x.constant && grid.zero.constant) {
        return dequantised(node.algebra, x, grid);
    }
    return node.has(zero) ? node.algebra.apply(
                                "subtract", {x, along_its_axis(node.algebra, grid.zero, x, grid)})
                          : x;
}

Value integer_product(const OnnxNode& node) {
    const bool is_convolution = node.type == "ConvInteger";
    const Value left = steps_at(node, 0, 2, is_convolution ? 1 : -2);
    const Value right = steps_at(node, 1, 3, is_convolution ? 0 : -1);
    Value sums = node.algebra.activate(
        "round", node.convert_as(is_convolution ? "Conv" : "MatMul", {left, right})[0]);
    sums.type = int32_type;
    return sums;
}

Value plus_input(const OnnxNode& node, const Value& x, std::size_t input) {
    return node.has(input) ? node.algebra.apply("add", {x, node[input]}) : x;
}

Value dynamic_product(const OnnxNode& node) {
    const Value left = dynamically_rounded(node.algebra, node[0]);
    return plus_input(node, node.convert_as("MatMul", {left, values_at(node, 1, -1)})[0], 4);
}

Value integer_product_to_float(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const auto operand = [&](std::size_t input, std::int64_t axis) {
        const Value zero = node.optional_input(input + 4).value_or(constant_of({}, {0}));
        return dequantised(algebra, node[input], {node[input + 2], zero, axis});
    };
    const Value left = operand(0, -2);
    return plus_input(node, node.convert_as("MatMul", {left, operand(1, -1)})[0], 6);
}

Outputs dynamic_lstm(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    std::vector<std::optional<Value>> operands{dynamically_rounded(algebra, node[0])};
    for (const std::size_t input : {1U, 2U}) {
        const auto by_direction = [&](std::size_t factor) {
            return algebra.reshape(node[factor], {node[input].shape.at(0), 1, -1});
        };
        const Grid grid{by_direction(6 + 2 * input), by_direction(7 + 2 * input)};
        operands.emplace_back(
            algebra.transpose(dequantised(algebra, node[input], grid), {0, 2, 1}));
    }
    for (std::size_t input = 3; input < 8; ++input) {
        operands.push_back(node.optional_input(input));
    }
    node.warn("keeps its hidden state in float32, which onnxruntime rounds to 8 bits at each step");
    return node.convert_as("LSTM", operands);
}

/// The plain operator's result on the grid at the input `scale`.
Value requantised(const OnnxNode& node, const std::string& plain,
                  std::vector<std::optional<Value>> operands, std::size_t scale,
                  std::int32_t type) {
    const Value result = node.convert_as(plain, std::move(operands))[0];
    return quantised(node.algebra, result, grid_at(node, scale, type));
}

/// A bias counts steps of the accumulator, whose size is the product of the operands' scales.
std::optional<Value> bias_at(const OnnxNode& node, std::size_t input, double factor = 1) {
    if (!node.has(input)) {
        return std::nullopt;
    }
    Algebra& algebra = node.algebra;
    const Value step = algebra.apply(
        "multiply", {algebra.apply("multiply", {node[1], node[4]}), constant_of({}, {factor})});
    return dequantised(algebra, node[input], {step, constant_of({}, {0}), -1});
}

Value quantised_gemm(const OnnxNode& node) {
    const std::vector<std::optional<Value>> operands{
        values_at(node, 0), values_at(node, 3, node.flag("transB") ? 0 : 1),
        bias_at(node, 6, node.number("alpha", 1))};
    return node.has(7) ? requantised(node, "Gemm", operands, 7, node[0].type)
                       : node.convert_as("Gemm", operands)[0];
}

Value quantised_concat(const OnnxNode& node) {
    std::vector<std::optional<Value>> parts;
    for (std::size_t input = 2; input < node.inputs.size(); input += 3) {
        parts.emplace_back(values_at(node, input));
    }
    return requantised(node, "Concat", parts, 0, node[2].type);
}

Value quantised_softmax(const OnnxNode& node) {
    OnnxNode plain = node;
    plain.opset = node.integer("opset", node.opset);
    plain.attributes.try_emplace("axis", Attribute{.numbers = {-1}});
    node.ignore({"axis"});
    const Value shares = plain.convert_as("Softmax", {values_at(node, 0)})[0];
    return quantised(node.algebra, shares, grid_at(node, 3, node[0].type));
}

}  // namespace

void add_quantised_converters(Converters& converters) {
    using In = const OnnxNode&;
    const std::string extra = "com.microsoft.";
    converters["QuantizeLinear"] = converters[extra + "QuantizeLinear"] = single(quantise_node);
    converters["DequantizeLinear"] = converters[extra + "DequantizeLinear"] =
        single(dequantise_node);
    converters["DynamicQuantizeLinear"] = dynamic_quantise_node;
    converters["MatMulInteger"] = converters["ConvInteger"] = single(integer_product);
    converters["QLinearConv"] = single([](In node) {
        return requantised(node, "Conv",
                           {values_at(node, 0), values_at(node, 3, 0), bias_at(node, 8)}, 6,
                           node[0].type);
    });
    converters["QLinearMatMul"] = single([](In node) {
        return requantised(node, "MatMul", {values_at(node, 0, -2), values_at(node, 3, -1)}, 6,
                           node[0].type);
    });
    converters[extra + "DynamicQuantizeMatMul"] = single(dynamic_product);
    converters[extra + "MatMulIntegerToFloat"] = single(integer_product_to_float);
    converters[extra + "DynamicQuantizeLSTM"] = dynamic_lstm;
    converters[extra + "QGemm"] = single(quantised_gemm);
    converters[extra + "QLinearConcat"] = single(quantised_concat);
    converters[extra + "QLinearSoftmax"] = single(quantised_softmax);
    converters[extra + "QLinearWhere"] = single([](In node) {
        return requantised(node, "Where", {node[0], values_at(node, 1), values_at(node, 4)}, 7,
                           node[1].type);
    });
    for (const char* plain : {"Add", "Mul"}) {
        converters[extra + "QLinear" + plain] = single([plain](In node) {
            return requantised(node, plain, {values_at(node, 0), values_at(node, 3)}, 6,
                               node[0].type);
        });
    }
    for (const char* plain : {"Sigmoid", "LeakyRelu", "AveragePool", "GlobalAveragePool"}) {
        converters[extra + "QLinear" + plain] = single([plain](In node) {
            node.require_value("channels_last", 0);
            return requantised(node, plain, {values_at(node, 0)}, 3, node[0].type);
        });
    }
}

}  // namespace crosstile::onnx_import
