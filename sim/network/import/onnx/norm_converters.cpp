#include <algorithm>

#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/batch_norm.h"
#include "sim/network/ops/response_norm.h"
#include "sim/network/ops/vector_norm.h"

namespace crosstile::onnx_import {
namespace {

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
    node.require_value("spatial", 1);
    // Before opset 14, further outputs asked for it.
    const bool uses_batch =
        node.flag("training_mode") || (node.opset < 14 && node.is_used.size() > 1);
    require(!uses_batch || node.task == Task::training,
            "inference with the batch's own statistics (training_mode=1)");
    std::vector<ParameterId> parameters;
    for (std::size_t input = 1; input <= 4; ++input) {
        parameters.push_back(node.algebra.parameter_of(node[input], input <= 2));
    }
    return node.algebra.value_of(
        add_batch_norm(node.builder(), node.tensor(0), axis_of(1, node[0].shape), parameters,
                       node.number("epsilon", 1e-5), 1 - node.number("momentum", 0.9)));
}

/// Whether a scale or bias is stored, with one value for each element of the normalised axes.
bool spans_axes(const Value& factor, const Shape& normalised) {
    return factor.constant && factor.size() == element_count(normalised) &&
           element_count(broadcast_shape(factor.shape, normalised)) == factor.size();
}

Value layer_norm(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    node.ignore({"stash_type"});  // all arithmetic is in float32
    const Shape& shape = node[0].shape;
    const std::int64_t axis = node.integer("axis", -1);
    const Shape normalised(shape.begin() + static_cast<std::ptrdiff_t>(axis_of(axis, shape)),
                           shape.end());
    NormOptions options{node.number("epsilon", 1e-5), node.type == "LayerNormalization"};
    std::size_t input = 1;
    for (; input <= 2 && node.has(input) && spans_axes(node[input], normalised); ++input) {
        options.parameters.push_back(algebra.parameter_of(node[input]));
    }
    Value result = algebra.value_of(add_layer_norm(node.builder(), node.tensor(0), axis, options));
    for (; input <= 2; ++input) {
        if (node.has(input)) {
            result = algebra.apply(input == 1 ? "multiply" : "add", {result, node[input]});
        }
    }
    return result;
}

Value group_norm(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    node.ignore({"stash_type"});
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

Value response_norm(const OnnxNode& node) {
    const ResponseNormOptions options{.size = node.integer("size", 0),
                                      .alpha = node.number("alpha", 1e-4),
                                      .beta = node.number("beta", 0.75),
                                      .bias = node.number("bias", 1)};
    return node.algebra.value_of(
        add_response_norm(node.builder(), node.tensor(0), axis_of(1, node[0].shape), options));
}

}  // namespace

void add_norm_converters(Converters& converters) {
    converters["Softmax"] = converters["LogSoftmax"] = single(softmax_node);
    converters["BatchNormalization"] = single(batch_norm);
    converters["LayerNormalization"] = converters["RMSNormalization"] = single(layer_norm);
    converters["InstanceNormalization"] = converters["GroupNormalization"] = single(group_norm);
    converters["LRN"] = single(response_norm);
}

}  // namespace crosstile::onnx_import
