#include "sim/network/import/onnx/translator.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/import/onnx/stored_tensor.h"

namespace crosstile::onnx_import {
namespace {

bool is_quantised(const std::string& type) {
    return type.find("uantize") != std::string::npos || type.find("Integer") != std::string::npos ||
           type.starts_with("QLinear") || type == "QGemm";
}

Shape without_batch(const Shape& shape) {
    return shape.size() > 1 && shape[0] == 1 ? Shape(shape.begin() + 1, shape.end()) : shape;
}

class Translator {
public:
    Translator(const ModelFile& model, Task task, const SqueezedAxes& squeezed)
        : model_(model), task_(task), length_uses_{.squeezed_axes = squeezed} {
        graph_.origin = {model.path.string()};
        graph_.name = model.path.stem().string();
        graph_.has_batch_axis = true;
    }

    Translation translate(const std::vector<DeclaredInput>& inputs) {
        try {
            for (const onnx::TensorProto& tensor : model_.graph().initializer()) {
                values_[tensor.name()] =
                    stored_tensor({model_.proto, &tensor}, tensor.name(), model_.path);
            }
            add_inputs(inputs);
            note_declared_shapes();
            add_nodes();
            add_outputs();
        } catch (const ShapeError& error) {
            model_.fail(error.what());
        }
        return {std::move(graph_), std::move(length_uses_)};
    }

private:
    void add_inputs(const std::vector<DeclaredInput>& inputs) {
        for (const DeclaredInput& input : inputs) {
            for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
                if (!input.symbols[axis].empty()) {
                    sizes_[input.symbols[axis]] = input.shape[axis];
                }
            }
            Value& value = values_[input.name] = {input.shape, input.type};
            if (input.is_weight) {
                value = tensor_without_values(value, input.name, model_.path);
                continue;
            }
            if (input.fixed_value) {
                value =
                    constant_of(input.shape,
                                Numbers(static_cast<std::size_t>(value.size()), *input.fixed_value),
                                input.type);
                continue;
            }
            value.tensor = builder_.add_input(
                input.name,
                {value.shape.empty() ? Shape{1} : value.shape,
                 value.rank() >= 4 ? 1 : std::max<std::size_t>(value.shape.size(), 1) - 1});
            graph_.tensors[value.tensor].holds_indices = value.is_integer();
        }
        if (graph_.inputs.empty()) {
            model_.fail("the model has no input");
        }
    }

    Attribute read_attribute(const onnx::AttributeProto& given,
                             const std::string& node_name) const {
        Attribute attribute{Numbers(given.floats().begin(), given.floats().end()),
                            {given.strings().begin(), given.strings().end()}};
        attribute.numbers.insert(attribute.numbers.end(), given.ints().begin(), given.ints().end());
        if (given.type() == onnx::AttributeProto::FLOAT ||
            given.type() == onnx::AttributeProto::INT) {
            attribute.numbers = {given.type() == onnx::AttributeProto::INT
                                     ? static_cast<double>(given.i())
                                     : given.f()};
        } else if (given.type() == onnx::AttributeProto::STRING) {
            attribute.texts = {given.s()};
        } else if (given.has_t()) {
            Value value = stored_tensor({model_.proto, &given.t()}, node_name, model_.path);
            std::const_pointer_cast<Constant>(value.constant)->is_weight = false;
            attribute.tensor = value;
        }
        return attribute;
    }

    void note_declared_shapes() {
        for (const auto* list : {&model_.graph().value_info(), &model_.graph().output()}) {
            for (const onnx::ValueInfoProto& info : *list) {
                Shape shape;
                for (const auto& axis : info.type().tensor_type().shape().dim()) {
                    const auto size = sizes_.find(axis.dim_param());
                    shape.push_back(axis.dim_value() > 0
                                        ? axis.dim_value()
                                        : (size == sizes_.end() ? -1 : size->second));
                }
                if (info.type().tensor_type().has_shape() &&
                    std::count(shape.begin(), shape.end(), -1) < 2) {
                    declared_shapes_[info.name()] = shape;
                }
            }
        }
    }

    void add_nodes() {
        for (const onnx::ValueInfoProto& output : model_.graph().output()) {
            used_.insert(output.name());
        }
        for (const onnx::NodeProto& node : model_.graph().node()) {
            used_.insert(node.input().begin(), node.input().end());
        }
        used_.erase("");
        auto opset = model_.opsets.begin();
        for (const onnx::NodeProto& node : model_.graph().node()) {
            const auto refuse = [&](const char* why) {
                model_.fail(fmt::format("node {} ({}): {}", in_quotes(name_of_node(node)),
                                        node.op_type(), why));
            };
            try {
                add_node(node, *opset++);
            } catch (const ShapeError& error) {
                refuse(error.what());
            } catch (const std::out_of_range&) {
                refuse("an input or an attribute has too few entries");
            }
        }
    }

    void add_node(const onnx::NodeProto& proto, std::int64_t opset) {
        OnnxNode node{algebra_, length_uses_, opset, proto.op_type(), task_};
        for (const std::string& name : proto.input()) {
            if (!name.empty() && !values_.contains(name)) {
                const bool has_lost_weights = model_.graph().initializer().empty() &&
                                              model_.proto->producer_name() == "pytorch";
                throw ShapeError(fmt::format(
                    "no earlier node makes its input {}: it is missing, or the graph has a cycle{}",
                    in_quotes(name),
                    has_lost_weights
                        ? "; export_params=False keeps the weights' shapes only with dynamo=False"
                        : ""));
            }
            node.inputs.push_back(name.empty() ? std::nullopt : std::optional(values_.at(name)));
        }
        for (const onnx::AttributeProto& attribute : proto.attribute()) {
            node.attributes[attribute.name()] = read_attribute(attribute, name_of_node(proto));
        }
        for (const std::string& name : proto.output()) {
            node.is_used.push_back(used_.contains(name));
        }
        if (proto.output_size() > 0 && declared_shapes_.contains(proto.output(0))) {
            node.declared_shape = declared_shapes_.at(proto.output(0));
        }
        const int uses = name_uses_[name_of_node(proto)]++;
        builder_.begin_layer(name_of_node(proto) + (uses == 0 ? "" : fmt::format("#{}", uses)),
                             proto.op_type(), graph_.origin);
        const std::size_t nodes_before = graph_.nodes.size();
        const Outputs outputs = all_converters().at(operator_of(proto))(node);
        node.check_all_read();
        for (std::size_t index = 0; index < node.is_used.size(); ++index) {
            require(index < outputs.size() || !node.is_used[index],
                    fmt::format("its output {}", index));
            if (index < outputs.size()) {
                values_[proto.output(static_cast<int>(index))] = outputs[index];
            }
        }
        if (graph_.nodes.size() == nodes_before) {
            graph_.layers.pop_back();
            ++graph_.folded_nodes;
            return;
        }
        builder_.layer().input_shape = without_batch(builder_.shape(
            graph_.nodes[nodes_before].inputs.empty() ? graph_.nodes.back().output
                                                      : graph_.nodes[nodes_before].inputs[0]));
        builder_.layer().output_shape = without_batch(outputs[0].shape);
    }

    void add_outputs() {
        for (const onnx::ValueInfoProto& output : model_.graph().output()) {
            if (!values_.contains(output.name())) {
                model_.fail("no node makes the output " + in_quotes(output.name()));
            }
            const Value& value = values_.at(output.name());
            if (value.constant) {
                builder_.begin_layer(output.name(), "Constant", graph_.origin);
            }
            graph_.outputs.push_back(algebra_.tensor_of(value));
        }
        if (graph_.outputs.empty()) {
            model_.fail("the model has no output");
        }
    }

    const ModelFile& model_;
    Task task_;
    Graph graph_;
    GraphBuilder builder_{graph_};
    Algebra algebra_{builder_};
    LengthUses length_uses_;
    std::unordered_map<std::string, Value> values_;
    std::unordered_map<std::string, std::int64_t> sizes_;  ///< Of the symbolic axes.
    std::unordered_map<std::string, Shape> declared_shapes_;
    std::unordered_set<std::string> used_;
    std::unordered_map<std::string, int> name_uses_;
};

}  // namespace

void check_operators(const ModelFile& model, Task task) {
    std::map<std::string, std::vector<std::string>> unknown;
    for (const onnx::NodeProto& node : model.graph().node()) {
        if (!all_converters().contains(operator_of(node))) {
            unknown[operator_of(node)].push_back(in_quotes(name_of_node(node)));
        } else if (is_quantised(node.op_type()) && task == Task::training) {
            model.fail(fmt::format(
                "node {} ({}): training a quantised model is not modelled; use --task inference",
                in_quotes(name_of_node(node)), node.op_type()));
        }
    }
    std::vector<std::string> lines;
    for (auto& [type, nodes] : unknown) {
        constexpr std::size_t most_named = 20;
        const std::size_t count = nodes.size();
        nodes.resize(std::min(count, most_named));
        lines.push_back(
            fmt::format("{} at {}{}", type, joined(nodes),
                        count > most_named ? fmt::format(" and {} more", count - most_named) : ""));
    }
    if (!lines.empty()) {
        model.fail("unsupported operators: " + joined(lines, "; "));
    }
}

Translation translate(const ModelFile& model, const std::vector<DeclaredInput>& inputs, Task task,
                      const SqueezedAxes& squeezed) {
    return Translator(model, task, squeezed).translate(inputs);
}

}  // namespace crosstile::onnx_import
