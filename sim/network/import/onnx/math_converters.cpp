#include <algorithm>
#include <cmath>

#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/batch_norm.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/quantise.h"
#include "sim/network/ops/stochastic.h"
#include "sim/network/ops/vector_norm.h"

// Operators that compute without a weight matrix.

namespace crosstile::onnx_import {
namespace {

Value with_attributes(const OnnxNode& node, std::string_view function, double a, double b = 0) {
    return node.algebra.activate(function, node[0],
                                 std::pair{static_cast<float>(a), static_cast<float>(b)});
}

Value clip(const OnnxNode& node) {
    return with_attributes(node, "clip",
                           node.has(1) ? node[1].scalar() : node.number("min", -HUGE_VAL),
                           node.has(2) ? node[2].scalar() : node.number("max", HUGE_VAL));
}

Value combine_all(const OnnxNode& node, std::string_view function) {
    const std::vector<Value> inputs = node.all_inputs();
    return std::accumulate(inputs.begin() + 1, inputs.end(), inputs[0],
                           [&](const Value& a, const Value& b) {
                               return node.algebra.apply(function, {a, b});
                           });
}

Value divide(const OnnxNode& node) {
    const Value quotient = node.algebra.apply("divide", node.all_inputs());
    return quotient.is_integer() ? node.algebra.activate("truncate", quotient) : quotient;
}

Value modulo(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const Value whole = algebra.activate(node.integer("fmod", 0) != 0 ? "truncate" : "floor",
                                         algebra.apply("divide", node.all_inputs()));
    return algebra.apply("subtract", {node[0], algebra.apply("multiply", {whole, node[1]})});
}

Value cast(const OnnxNode& node) {
    Value result = node[0];
    result.type = node.type == "CastLike"
                      ? node[1].type
                      : static_cast<std::int32_t>(node.integer("to", float_type));
    if (result.type == bool_type && node[0].type != bool_type) {
        return node.algebra.activate("is_nonzero", result);
    }
    return result.is_integer() && !node[0].is_integer() ? node.algebra.activate("truncate", result)
                                                        : result;
}

/// `function` joins two entries of a constant.
Value reduce(Algebra& algebra, Value x, const Shape& axes, bool keeps_axes,
             std::string_view function, std::optional<Reduction> reduction) {
    Shape kept;
    Shape ones = x.shape;
    for (const std::int64_t axis : axes) {
        ones[axis_of(axis, x.shape)] = -1;
    }
    std::copy_if(ones.begin(), ones.end(), std::back_inserter(kept),
                 [](std::int64_t extent) { return extent >= 0; });
    std::replace(ones.begin(), ones.end(), -1, 1);
    if (!x.constant && reduction) {
        return algebra.reshape(
            algebra.value_of(add_reduce(algebra.builder, x.tensor, *reduction, axes, true), x.type),
            keeps_axes ? ones : kept);
    }
    const auto terms = static_cast<double>(x.size()) / static_cast<double>(element_count(ones));
    for (const std::int64_t given : axes) {
        const std::size_t axis = axis_of(given, x.shape);
        while (x.shape[axis] > 1) {  // by halves, so that a long axis takes few steps
            const std::int64_t half = x.shape[axis] / 2;
            const Value joined = algebra.apply(function, {algebra.slice(x, axis, 0, half),
                                                          algebra.slice(x, axis, half, 2 * half)});
            x = algebra.concat({joined, algebra.slice(x, axis, 2 * half, x.shape[axis])}, given);
        }
    }
    return algebra.reshape(
        reduction == Reduction::mean ? algebra.apply("divide", {x, constant_of({}, {terms})}) : x,
        keeps_axes ? ones : kept);
}

Value reduce_node(const OnnxNode& node, const Value& x, std::string_view function,
                  std::optional<Reduction> reduction) {
    const Shape axes =
        node.type.starts_with("Global") ? counting(2, x.rank()) : node.list(1, "axes");
    if (axes.empty() && node.integer("noop_with_empty_axes", 0) != 0) {
        return x;
    }
    return reduce(node.algebra, x, axes.empty() ? counting(0, x.rank()) : axes,
                  node.integer("keepdims", 1) != 0, function, reduction);
}

Value cumulative_sum(const OnnxNode& node) {
    require(node.integer("exclusive", 0) == 0 && node.integer("reverse", 0) == 0,
            "an exclusive or reversed CumSum");
    const std::size_t axis = axis_of(node[1].integers().at(0), node[0].shape);
    Value sums = node[0];
    for (std::int64_t shift = 1; shift < sums.shape[axis]; shift *= 2) {
        Shape earlier = counting(-shift, sums.shape[axis] - shift);
        std::fill_n(earlier.begin(), shift, -1);
        sums = node.algebra.apply("add", {sums, node.algebra.select(sums, axis, earlier)});
    }
    return sums;
}

Value softmax_node(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const bool is_logarithmic = node.type == "LogSoftmax";
    if (node.opset >= 13) {
        return algebra.value_of(
            add_softmax(node.builder(), node.tensor(0), node.integer("axis", -1), is_logarithmic));
    }
    // Before opset 13, it ran over that axis and all after it.
    Shape merged = node[0].shape;
    merged.resize(axis_of(node.integer("axis", 1), merged));
    merged.push_back(-1);
    return algebra.reshape(algebra.value_of(add_softmax(
                               node.builder(), algebra.tensor_of(algebra.reshape(node[0], merged)),
                               -1, is_logarithmic)),
                           node[0].shape);
}

Value batch_norm(const OnnxNode& node) {
    std::vector<ParameterId> parameters;
    for (std::size_t input = 1; input <= 4; ++input) {
        parameters.push_back(node.algebra.parameter_of(node[input], input <= 2));
    }
    return node.algebra.value_of(
        add_batch_norm(node.builder(), node.tensor(0), axis_of(1, node[0].shape), parameters,
                       node.number("epsilon", 1e-5), 1 - node.number("momentum", 0.9)));
}

Value layer_norm(const OnnxNode& node) {
    NormOptions options{node.number("epsilon", 1e-5), node.type == "LayerNormalization"};
    for (std::size_t input = 1; node.has(input); ++input) {
        options.parameters.push_back(node.algebra.parameter_of(node[input]));
    }
    return node.algebra.value_of(
        add_layer_norm(node.builder(), node.tensor(0), node.integer("axis", -1), options));
}

Value group_norm(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const Value& x = node[0];
    const std::int64_t groups = node.integer("num_groups", x.shape.at(1));
    const TensorId grouped = algebra.tensor_of(algebra.reshape(x, {x.shape[0], groups, -1}));
    Value result = algebra.value_of(
        add_layer_norm(node.builder(), grouped, -1, {node.number("epsilon", 1e-5)}));
    result = algebra.reshape(result, {x.shape[0], node[1].size(), -1});
    result = algebra.apply("multiply", {result, algebra.reshape(node[1], {-1, 1})});
    return algebra.reshape(algebra.apply("add", {result, algebra.reshape(node[2], {-1, 1})}),
                           x.shape);
}

Value dropout(const OnnxNode& node) {
    const double ratio = node.has(1) ? node[1].scalar() : node.number("ratio", 0.5);
    const bool is_active = node.has(2) && node[2].scalar() != 0 && ratio > 0 && ratio < 1;
    return is_active ? node.algebra.value_of(add_dropout(node.builder(), node.tensor(0), ratio))
                     : node[0];
}

Quantiser::Codes codes_of(std::int32_t type) {
    static const std::map<std::int32_t, Quantiser::Codes> ranges{
        {2, {0, 255}},        {3, {-128, 127}}, {4, {0, 65535}},
        {5, {-32768, 32767}}, {21, {0, 15}},    {22, {-8, 7}}};
    require(ranges.contains(type), "quantising to the element type " + std::to_string(type));
    return ranges.at(type);
}

/// A scale or zero point, shaped to broadcast against the first input.
Value along_its_axis(const OnnxNode& node, const Value& factor) {
    if (factor.size() == 1) {
        return node.algebra.reshape(factor, {});
    }
    const std::size_t axis = axis_of(node.integer("axis", 1), node[0].shape);
    if (const std::int64_t block = node.integer("block_size", 0); block > 0) {
        Shape blocks = counting(0, node[0].shape[axis]);
        std::transform(blocks.begin(), blocks.end(), blocks.begin(),
                       [&](std::int64_t index) { return index / block; });
        return node.algebra.select(factor, axis, blocks);
    }
    Shape shape(node[0].shape.size() - axis, 1);
    shape[0] = -1;
    return node.algebra.reshape(factor, shape);
}

Value quantiser(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const bool quantises = node.type == "QuantizeLinear";
    const Value zero =
        node.has(2)
            ? node[2]
            : algebra.expand(
                  constant_of({}, {0}, static_cast<std::int32_t>(node.integer("output_dtype", 2))),
                  node[1].shape);
    const auto codes = quantises ? std::optional(codes_of(zero.type)) : std::nullopt;
    const std::int32_t type = quantises ? zero.type : float_type;
    if (!node[0].constant) {
        return algebra.value_of(
            add_quantiser(node.builder(), node[0].tensor, node.integer("axis", 1),
                          {algebra.parameter_of(node[1], false), algebra.parameter_of(zero, false)},
                          codes),
            type);
    }
    const Value scale = along_its_axis(node, node[1]);
    Value result =
        codes ? algebra.apply("add",
                              {algebra.activate("round", algebra.apply("divide", {node[0], scale})),
                               along_its_axis(node, zero)})
              : algebra.apply(
                    "multiply",
                    {algebra.apply("subtract", {node[0], along_its_axis(node, zero)}), scale});
    if (codes) {
        result = algebra.activate("clip", result, std::pair{codes->lowest, codes->highest});
    } else if (!scale.constant->is_missing && scale.size() > 0) {
        const Numbers scales = scale.numbers();
        std::const_pointer_cast<Constant>(result.constant)->step =
            *std::min_element(scales.begin(), scales.end());
    }
    result.type = type;
    return result;
}

void add_tables(Converters& converters) {
    for (const std::string& pair : split("Relu:relu Sigmoid:sigmoid Tanh:tanh Erf:erf Exp:exp "
                                         "Log:log Sqrt:sqrt Neg:negate Abs:abs Sin:sin Cos:cos "
                                         "Reciprocal:reciprocal Sign:sign Floor:floor Ceil:ceil "
                                         "Round:round Softplus:softplus Mish:mish "
                                         "HardSwish:hard_swish Not:is_zero IsNaN:is_nan",
                                         ' ')) {
        const auto names = split(pair, ':');
        converters[names[0]] = single([function = names[1]](const OnnxNode& node) {
            return node.algebra.activate(function, node[0]);
        });
    }
    for (const std::string& pair :
         split("Add:add Sum:add Sub:subtract Mul:multiply Pow:power Max:maximum Min:minimum "
               "PRelu:prelu Equal:equal Less:less "
               "LessOrEqual:less_or_equal Greater:greater GreaterOrEqual:greater_or_equal And:and "
               "Or:or Xor:xor",
               ' ')) {
        const auto names = split(pair, ':');
        converters[names[0]] = single(
            [function = names[1]](const OnnxNode& node) { return combine_all(node, function); });
    }
    const auto add_reduction = [&](const char* type, const char* function,
                                   std::optional<Reduction> reduction) {
        converters[type] = single(
            [=](const OnnxNode& node) { return reduce_node(node, node[0], function, reduction); });
    };
    add_reduction("ReduceMean", "add", Reduction::mean);
    add_reduction("GlobalAveragePool", "add", Reduction::mean);
    add_reduction("ReduceSum", "add", Reduction::sum);
    add_reduction("ReduceMax", "maximum", Reduction::max);
    add_reduction("GlobalMaxPool", "maximum", Reduction::max);
    add_reduction("ReduceMin", "minimum", std::nullopt);
    add_reduction("ReduceProd", "multiply", std::nullopt);
}

}  // namespace

void add_math_converters(Converters& converters) {
    using In = const OnnxNode&;
    const auto sum_of_squares = [](In node) {
        return reduce_node(node, node.algebra.apply("multiply", {node[0], node[0]}), "add",
                           Reduction::sum);
    };
    const std::map<std::string, std::function<Value(In)>> table{
        {"LeakyRelu",
         [](In node) { return with_attributes(node, "leaky_relu", node.number("alpha", 0.01)); }},
        {"Elu", [](In node) { return with_attributes(node, "elu", node.number("alpha", 1), 1); }},
        {"Selu",
         [](In node) {
             return with_attributes(node, "elu", node.number("alpha", 1.6732632),
                                    node.number("gamma", 1.050701));
         }},
        {"HardSigmoid",
         [](In node) {
             return with_attributes(node, "hard_sigmoid", node.number("alpha", 0.2),
                                    node.number("beta", 0.5));
         }},
        {"Gelu",
         [](In node) {
             return node.algebra.activate(
                 node.text("approximate", "none") == "tanh" ? "gelu_tanh" : "gelu", node[0]);
         }},
        {"Swish",
         [](In node) {
             return node.algebra.apply(
                 "multiply", {node[0], node.algebra.activate(
                                           "sigmoid", with_attributes(node, "scale",
                                                                      node.number("alpha", 1)))});
         }},
        {"Where", [](In node) { return node.algebra.apply("where", node.all_inputs()); }},
        {"Mean",
         [](In node) {
             return node.algebra.apply(
                 "divide", {combine_all(node, "add"),
                            constant_of({}, {static_cast<double>(node.inputs.size())})});
         }},
        {"ReduceSumSquare", sum_of_squares},
        {"ReduceL2", [=](In node) { return node.algebra.activate("sqrt", sum_of_squares(node)); }},
        {"Clip", clip},
        {"Div", divide},
        {"Mod", modulo},
        {"Cast", cast},
        {"CastLike", cast},
        {"CumSum", cumulative_sum},
        {"Softmax", softmax_node},
        {"LogSoftmax", softmax_node},
        {"Dropout", dropout},
        {"BatchNormalization", batch_norm},
        {"LayerNormalization", layer_norm},
        {"RMSNormalization", layer_norm},
        {"InstanceNormalization", group_norm},
        {"GroupNormalization", group_norm},
        {"QuantizeLinear", quantiser},
        {"DequantizeLinear", quantiser}};
    for (const auto& [type, convert] : table) {
        converters[type] = single(convert);
    }
    add_tables(converters);
}

}  // namespace crosstile::onnx_import
