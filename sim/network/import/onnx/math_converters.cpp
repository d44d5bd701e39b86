#include <algorithm>
#include <cmath>

#include "sim/io/text.h"
#include "sim/network/import/onnx/element_type.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/stochastic.h"

// Element-wise operators and reductions.

namespace crosstile::onnx_import {
namespace {

Value with_attributes(const OnnxNode& node, std::string_view function, double a, double b = 0) {
    return node.algebra.activate(function, node[0],
                                 std::pair{static_cast<float>(a), static_cast<float>(b)});
}

Value clip(const OnnxNode& node) {
    const auto is_known = [&](std::size_t input) {
        return !node.has(input) || (node[input].constant && !node.lacks_values(input));
    };
    if (!is_known(1) || !is_known(2)) {
        const Value raised =
            node.has(1) ? node.algebra.apply("maximum", {node[0], node[1]}) : node[0];
        return node.has(2) ? node.algebra.apply("minimum", {raised, node[2]}) : raised;
    }
    return with_attributes(node, "clip",
                           node.has(1) ? node[1].scalar() : node.number("min", -HUGE_VAL),
                           node.has(2) ? node[2].scalar() : node.number("max", HUGE_VAL));
}

Value combine_all(const OnnxNode& node, std::string_view function) {
    const std::vector<Value> inputs = node.all_inputs();
    const bool reads_data =
        std::any_of(inputs.begin(), inputs.end(), [](const Value& x) { return !x.constant; });
    for (std::size_t input = 0; input < inputs.size() && reads_data; ++input) {
        if (inputs[input].constant && inputs[input].size() == 1 && !node.lacks_values(input)) {
            node.length_uses.scalars[{node.builder().layer().name, input}] = inputs[input];
        }
    }
    return std::accumulate(inputs.begin() + 1, inputs.end(), inputs[0],
                           [&](const Value& a, const Value& b) {
                               return node.algebra.apply(function, {a, b});
                           });
}

Value whole_if_integer(Algebra& algebra, const Value& x) {
    return x.is_integer() ? algebra.activate("truncate", x) : x;
}

Value cast(const OnnxNode& node) {
    node.ignore({"round_mode"});  // it is for a type that is refused
    return cast_to(node.algebra, node[0],
                   node.type == "CastLike"
                       ? node[1].type
                       : static_cast<std::int32_t>(node.integer("to", float_type)),
                   node.integer("saturate", 1) != 0);
}

/// An experimental operator of the first opsets, which older image models begin with.
Value image_scaler(const OnnxNode& node) {
    Value scaled = with_attributes(node, "scale", node.number("scale", 1));
    const Attribute* bias = node.attribute("bias");
    if (bias == nullptr) {
        return scaled;
    }
    const auto channels = static_cast<std::int64_t>(bias->numbers.size());
    return node.algebra.apply("add", {scaled, constant_of({channels, 1, 1}, bias->numbers)});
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

Shape reduced_axes(const OnnxNode& node) {
    const Value& x = node[0];
    const std::optional<Shape> declared = node.shape_in_place_of(1);
    Shape axes;
    if (declared && declared->size() == x.shape.size()) {
        axes = counting(0, x.rank());
        std::erase_if(axes, [&](std::int64_t axis) {
            const auto at = static_cast<std::size_t>(axis);
            return (*declared)[at] != 1 || x.shape[at] == 1;
        });
    }
    if (!axes.empty()) {
        return axes;
    }
    return node.type.starts_with("Global") ? counting(2, x.rank()) : node.list(1, "axes");
}

Value reduce_node(const OnnxNode& node, const Value& x, std::string_view function,
                  std::optional<Reduction> reduction) {
    const Shape axes = reduced_axes(node);
    const bool keeps_axes = node.integer("keepdims", 1) != 0;
    if (node.flag("noop_with_empty_axes") && axes.empty()) {
        return x;
    }
    const Value result = reduce(node.algebra, x, axes.empty() ? counting(0, x.rank()) : axes,
                                keeps_axes, function, reduction);
    return reduction == Reduction::mean ? whole_if_integer(node.algebra, result) : result;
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

Value dropout(const OnnxNode& node) {
    node.ignore({"seed"});  // the run's own seed draws the masks
    const double ratio = node.has(1) ? node[1].scalar() : node.number("ratio", 0.5);
    const bool is_active = node.has(2) && node[2].scalar() != 0 && ratio > 0 && ratio < 1;
    return is_active ? node.algebra.value_of(add_dropout(node.builder(), node.tensor(0), ratio))
                     : node[0];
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
         split("Sum:add Max:maximum Min:minimum "
               "PRelu:prelu Equal:equal Less:less "
               "LessOrEqual:less_or_equal Greater:greater GreaterOrEqual:greater_or_equal And:and "
               "Or:or Xor:xor",
               ' ')) {
        const auto names = split(pair, ':');
        converters[names[0]] = single(
            [function = names[1]](const OnnxNode& node) { return combine_all(node, function); });
    }
    for (const std::string& pair : split("Add:add Sub:subtract Mul:multiply", ' ')) {
        const auto names = split(pair, ':');
        converters[names[0]] = single([function = names[1]](const OnnxNode& node) {
            return wrapped_to_its_type(node.algebra, combine_all(node, function));
        });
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
    add_reduction("ReduceMin", "minimum", Reduction::min);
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
                 node.choice("approximate", {"none", "tanh"}) == "tanh" ? "gelu_tanh" : "gelu",
                 node[0]);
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
        {"Div",
         [](In node) { return whole_if_integer(node.algebra, combine_all(node, "divide")); }},
        {"Pow", [](In node) { return whole_if_integer(node.algebra, combine_all(node, "power")); }},
        {"Mod",
         [](In node) { return combine_all(node, node.flag("fmod") ? "remainder" : "modulo"); }},
        {"ImageScaler", image_scaler},
        {"Cast", cast},
        {"CastLike", cast},
        {"CumSum", cumulative_sum},
        {"Dropout", dropout}};
    for (const auto& [type, convert] : table) {
        converters[type] = single(convert);
    }
    add_tables(converters);
}

}  // namespace crosstile::onnx_import
