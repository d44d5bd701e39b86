#include "sim/network/graph/builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/limits.h"

namespace crosstile {

TensorId GraphBuilder::add_tensor(const std::string& name, const TensorType& type) {
    check_shape(type.shape);
    if (type.vectors() > limits::vectors) {
        throw ShapeError(fmt::format("the shape {} is past the limit of {} positions",
                                     shape_text(type.shape), limits::vectors));
    }
    graph_.tensors.push_back({name, type});
    return graph_.tensors.size() - 1;
}

TensorId GraphBuilder::add_input(const std::string& name, const TensorType& type) {
    unread_inputs_.push_back(add_tensor(name, type));
    return graph_.inputs.emplace_back(unread_inputs_.back());
}

TensorId GraphBuilder::add_target(const TensorType& type) {
    return graph_.targets.emplace_back(add_tensor(layer().name + ".target", type));
}

ParameterId GraphBuilder::add_parameter(Parameter parameter) {
    check_shape(parameter.shape);
    graph_.parameters.push_back(std::move(parameter));
    return graph_.parameters.size() - 1;
}

ParameterId GraphBuilder::add_constant(const Shape& shape, std::vector<float> values) {
    return add_parameter(
        {.name = fmt::format("{}.constant{}", layer().name, graph_.parameters.size()),
         .shape = shape,
         .trainable = false,
         .load = [values = std::move(values)] { return values; },
         .is_derived = true});
}

void GraphBuilder::begin_layer(const std::string& name, const std::string& op,
                               const Origin& origin) {
    if (graph_.layers.size() >= limits::layers) {
        throw InputError(origin, fmt::format("more than the limit of {} layers", limits::layers));
    }
    layer_ = graph_.layers.size();
    graph_.layers.push_back({.name = name, .op = op, .origin = origin});
}

TensorId GraphBuilder::add_node(std::shared_ptr<const Operator> op, std::vector<TensorId> inputs,
                                std::vector<ParameterId> parameters) {
    for (const TensorId input : inputs) {
        std::erase(unread_inputs_, input);
    }
    const TensorId output = add_tensor(layer().name, op->output_type());
    graph_.nodes.push_back(
        {std::move(op), std::move(inputs), output, std::move(parameters), layer_});
    return output;
}

bool GraphBuilder::lay_out_input(TensorId tensor, std::size_t axis) {
    TensorType& held = graph_.tensors[tensor].type;
    if (std::erase(unread_inputs_, tensor) == 0 ||
        held.elements() / held.shape[axis] > limits::vectors) {
        return false;
    }
    held.vector_axis = axis;
    return true;
}

}  // namespace crosstile
