#include "sim/network/import/onnx/import.h"

#include <fmt/core.h>

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "sim/io/files.h"
#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/import/onnx/stored_tensor.h"

namespace crosstile {
namespace onnx_import {
namespace {

constexpr std::int64_t oldest_opset = 11;

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string name_of_node(const onnx::NodeProto& node) {
    return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

Shape without_batch(const Shape& shape) {
    return shape.size() > 1 && shape[0] == 1 ? Shape(shape.begin() + 1, shape.end()) : shape;
}

class OnnxImporter {
public:
    OnnxImporter(std::filesystem::path file, const ImportOptions& options)
        : file_(std::move(file)), options_(options) {
        graph_.origin = {file_.string()};
        graph_.name = file_.stem().string();
        graph_.has_batch_axis = true;
        add_weight_converters(converters_);
        add_math_converters(converters_);
        add_layout_converters(converters_);
    }

    Graph import() {
        read_model();
        check_operators();
        try {
            for (const onnx::TensorProto& tensor : model_->graph().initializer()) {
                values_[tensor.name()] = stored_tensor({model_, &tensor}, tensor.name(), file_);
            }
            add_inputs();
            add_nodes();
            add_outputs();
        } catch (const ShapeError& error) {
            fail(error.what());
        }
        return std::move(graph_);
    }

private:
    [[noreturn]] void fail(const std::string& message) const {
        throw InputError(graph_.origin, message);
    }

    void read_model() {
        const google::protobuf::LogSilencer silence;
        if (!model_->ParseFromString(read_file(file_, INT32_MAX)) || !model_->has_graph() ||
            model_->opset_import_size() == 0) {
            fail("expected an ONNX model, but the file is truncated or of another kind");
        }
        for (const auto& imported : model_->opset_import()) {
            opset_ = is_standard(imported.domain()) ? imported.version() : opset_;
        }
        if (opset_ < oldest_opset) {
            fail(fmt::format("opset {} is not supported; export with opset {} or later", opset_,
                             oldest_opset));
        }
    }

    void check_operators() const {
        std::map<std::string, std::vector<std::string>> unknown;
        for (const onnx::NodeProto& node : model_->graph().node()) {
            if (!is_standard(node.domain()) || !converters_.contains(node.op_type())) {
                unknown[is_standard(node.domain()) ? node.op_type()
                                                   : node.domain() + "." + node.op_type()]
                    .push_back(in_quotes(name_of_node(node)));
            } else if (node.op_type().ends_with("uantizeLinear") &&
                       options_.task == Task::training) {
                fail(
                    fmt::format("node {} ({}): training a quantised model is not modelled; use "
                                "--task inference",
                                in_quotes(name_of_node(node)), node.op_type()));
            }
        }
        std::vector<std::string> lines;
        for (auto& [type, nodes] : unknown) {
            constexpr std::size_t most_named = 20;
            const std::size_t count = nodes.size();
            nodes.resize(std::min(count, most_named));
            lines.push_back(fmt::format(
                "{} at {}{}", type, joined(nodes),
                count > most_named ? fmt::format(" and {} more", count - most_named) : ""));
        }
        if (!lines.empty()) {
            fail("unsupported operators: " + joined(lines, "; "));
        }
    }

    // The graph is that of one sample, so the batch axis is 1 and stays in every shape.
    void add_inputs() {
        std::vector<std::string> symbols;
        std::set<std::string> unbound;
        for (const onnx::ValueInfoProto& input : model_->graph().input()) {
            if (values_.contains(input.name())) {
                continue;
            }
            if (!input.type().tensor_type().has_shape()) {
                fail(fmt::format("the input {} has no shape", in_quotes(input.name())));
            }
            Value value{.type = input.type().tensor_type().elem_type()};
            for (const auto& axis : input.type().tensor_type().shape().dim()) {
                const bool is_fixed = axis.has_dim_value() && axis.dim_value() > 0;
                const std::string symbol = axis.dim_param().empty()
                                               ? fmt::format("{}:{}", input.name(), value.rank())
                                               : axis.dim_param();
                const auto given = options_.dimensions.find(symbol);
                if (!is_fixed) {
                    symbols.push_back(symbol);
                }
                if (!is_fixed && value.shape.empty() &&
                    (given == options_.dimensions.end() ||
                     lower_case(symbol).find("batch") != std::string::npos)) {
                    batch_symbols_.insert(symbol);
                    graph_.batch =
                        given == options_.dimensions.end() ? graph_.batch : given->second;
                }
                const bool is_bound =
                    given != options_.dimensions.end() && !batch_symbols_.contains(symbol);
                if (!is_fixed && !is_bound && !batch_symbols_.contains(symbol)) {
                    unbound.insert(fmt::format("--dim {}=N", printable(symbol)));
                }
                value.shape.push_back(is_fixed ? axis.dim_value() : (is_bound ? given->second : 1));
            }
            value.tensor = builder_.add_input(
                input.name(),
                {value.shape.empty() ? Shape{1} : value.shape,
                 value.rank() >= 4 ? 1 : std::max<std::size_t>(value.shape.size(), 1) - 1});
            graph_.tensors[value.tensor].holds_indices = value.is_integer();
            values_[input.name()] = value;
        }
        for (const auto& [symbol, size] : options_.dimensions) {
            if (std::count(symbols.begin(), symbols.end(), symbol) == 0) {
                throw InputError({"--dim"}, "no input of the model has the axis " +
                                                in_quotes(symbol) + suggestion(symbol, symbols));
            }
        }
        if (!unbound.empty()) {
            fail("the inputs have symbolic axes beside the batch; give " +
                 joined({unbound.begin(), unbound.end()}, " "));
        }
        if (graph_.inputs.empty()) {
            fail("the model has no input");
        }
        if (const Shape first = builder_.shape(graph_.inputs[0]);
            first[0] > 1 && first.size() > 1) {
            graph_.assumptions.push_back(fmt::format(
                "The model's first axis is fixed at {}, so one sample is a whole input of {}.",
                first[0], shape_text(first)));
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
            Value value = stored_tensor({model_, &given.t()}, node_name, file_);
            std::const_pointer_cast<Constant>(value.constant)->is_weight = false;
            attribute.tensor = value;
        }
        return attribute;
    }

    void add_nodes() {
        for (const onnx::ValueInfoProto& output : model_->graph().output()) {
            used_.insert(output.name());
        }
        for (const onnx::NodeProto& node : model_->graph().node()) {
            used_.insert(node.input().begin(), node.input().end());
        }
        used_.erase("");
        for (const onnx::NodeProto& node : model_->graph().node()) {
            const auto refuse = [&](const char* why) {
                fail(fmt::format("node {} ({}): {}", in_quotes(name_of_node(node)), node.op_type(),
                                 why));
            };
            try {
                add_node(node);
            } catch (const ShapeError& error) {
                refuse(error.what());
            } catch (const std::out_of_range&) {
                refuse("an input or an attribute has too few entries");
            }
        }
    }

    void add_node(const onnx::NodeProto& proto) {
        OnnxNode node{algebra_, opset_, proto.op_type()};
        for (const std::string& name : proto.input()) {
            if (!name.empty() && !values_.contains(name)) {
                throw ShapeError(fmt::format(
                    "no earlier node makes its input {}: it is missing, or the graph has a cycle",
                    in_quotes(name)));
            }
            node.inputs.push_back(name.empty() ? std::nullopt : std::optional(values_.at(name)));
        }
        for (const onnx::AttributeProto& attribute : proto.attribute()) {
            node.attributes[attribute.name()] = read_attribute(attribute, name_of_node(proto));
        }
        for (const std::string& name : proto.output()) {
            node.is_used.push_back(used_.contains(name));
        }
        const int uses = name_uses_[name_of_node(proto)]++;
        builder_.begin_layer(name_of_node(proto) + (uses == 0 ? "" : fmt::format("#{}", uses)),
                             proto.op_type(), graph_.origin);
        const std::size_t nodes_before = graph_.nodes.size();
        const Outputs outputs = converters_.at(proto.op_type())(node);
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
        for (const onnx::ValueInfoProto& output : model_->graph().output()) {
            if (!values_.contains(output.name())) {
                fail("no node makes the output " + in_quotes(output.name()));
            }
            const Value& value = values_.at(output.name());
            if (value.constant) {
                builder_.begin_layer(output.name(), "Constant", graph_.origin);
            }
            graph_.outputs.push_back(algebra_.tensor_of(value));
        }
        if (graph_.outputs.empty()) {
            fail("the model has no output");
        }
    }

    std::filesystem::path file_;
    const ImportOptions& options_;
    std::shared_ptr<onnx::ModelProto> model_ = std::make_shared<onnx::ModelProto>();
    std::int64_t opset_ = 0;
    Graph graph_;
    GraphBuilder builder_{graph_};
    Algebra algebra_{builder_};
    Converters converters_;
    std::unordered_map<std::string, Value> values_;
    std::unordered_set<std::string> used_;
    std::unordered_map<std::string, int> name_uses_;
    std::set<std::string> batch_symbols_;
};

}  // namespace
}  // namespace onnx_import

Graph load_onnx_workload(const std::filesystem::path& file, const ImportOptions& options) {
    return onnx_import::OnnxImporter(file, options).import();
}

}  // namespace crosstile
