#include "sim/network/import/onnx/functions.h"

#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"

namespace crosstile::onnx_import {
namespace {

// Fields that Debian 12's ONNX library has no names for. They are read by number from the message's
// bytes, which hold them whether or not the library knows them.
constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

std::vector<std::string> newer_field(const google::protobuf::MessageLite& message, int number) {
    google::protobuf::UnknownFieldSet fields;
    if (!fields.ParseFromString(message.SerializeAsString())) {
        throw std::logic_error("Protobuf cannot read a message that it wrote");
    }
    std::vector<std::string> entries;
    for (int index = 0; index < fields.field_count(); ++index) {
        const google::protobuf::UnknownField& field = fields.field(index);
        if (field.number() == number &&
            field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
            entries.emplace_back(field.length_delimited());
        }
    }
    return entries;
}

class Inliner {
public:
    explicit Inliner(ModelFile& model) : model_(model) {
        for (const onnx::FunctionProto& function : model.proto->functions()) {
            functions_[{operator_name(function.domain(), function.name()),
                        newer_field(function, function_overload_field)}] = &function;
            defaults_[&function] = newer_field(function, function_defaults_field);
        }
    }

    /// Appends the node, or the nodes that it stands for, to the graph.
    void add(onnx::NodeProto& node, std::int64_t opset, std::size_t depth) {
        const auto found =
            functions_.empty()
                ? functions_.end()
                : functions_.find({operator_of(node), newer_field(node, node_overload_field)});
        if (found == functions_.end() ||
            (operator_of(node) == node.op_type() && all_converters().contains(node.op_type()))) {
            model_.proto->mutable_graph()->add_node()->Swap(&node);
            model_.opsets.push_back(opset);
            return;
        }
        if (depth >= limits::function_depth) {
            model_.fail(fmt::format("the function {} calls itself, or is nested more than {} deep",
                                    in_quotes(operator_of(node)), limits::function_depth));
        }
        add_body(node, *found->second, standard_opset(*found->second, opset), depth + 1);
    }

private:
    using Arguments = std::map<std::string, onnx::AttributeProto>;

    [[noreturn]] void refuse(const onnx::NodeProto& call, const std::string& why) const {
        model_.fail(
            fmt::format("node {} ({}): {}", in_quotes(name_of_node(call)), operator_of(call), why));
    }

    [[nodiscard]] Arguments arguments_of(const onnx::NodeProto& call,
                                         const onnx::FunctionProto& function) const {
        Arguments arguments;
        for (const std::string& bytes : defaults_.at(&function)) {
            onnx::AttributeProto usual;
            if (!usual.ParseFromString(bytes)) {
                refuse(call, "a default of its function is damaged");
            }
            arguments[usual.name()] = usual;
        }
        for (const onnx::AttributeProto& given : call.attribute()) {
            const auto& declared = function.attribute();
            if (!arguments.contains(given.name()) &&
                std::count(declared.begin(), declared.end(), given.name()) == 0) {
                refuse(call, "its function has no attribute " + in_quotes(given.name()));
            }
            arguments[given.name()] = given;
        }
        return arguments;
    }

    static void bind_attributes(onnx::NodeProto& node, const Arguments& arguments) {
        google::protobuf::RepeatedPtrField<onnx::AttributeProto> written;
        written.Swap(node.mutable_attribute());
        for (onnx::AttributeProto& attribute : written) {
            if (attribute.ref_attr_name().empty()) {
                node.add_attribute()->Swap(&attribute);
            } else if (arguments.contains(attribute.ref_attr_name())) {
                onnx::AttributeProto& bound = *node.add_attribute();
                bound = arguments.at(attribute.ref_attr_name());
                bound.set_name(attribute.name());
            }
        }
    }

    void add_body(const onnx::NodeProto& call, const onnx::FunctionProto& function,
                  std::int64_t opset, std::size_t depth) {
        if (call.input_size() > function.input_size() ||
            call.output_size() > function.output_size()) {
            refuse(call, "it has more inputs or outputs than its function");
        }
        const Arguments arguments = arguments_of(call, function);
        std::map<std::string, std::string> names{{"", ""}};
        for (int index = 0; index < function.input_size(); ++index) {
            names[function.input(index)] = index < call.input_size() ? call.input(index) : "";
        }
        const std::string scope = fmt::format("call {}/", calls_++);
        const auto renamed = [&](const std::string& name) {
            return names.contains(name) ? names.at(name) : scope + name;
        };
        for (const onnx::NodeProto& written : function.node()) {
            onnx::NodeProto node = written;
            node.set_name(name_of_node(call) + "/" + name_of_node(written));
            for (auto* list : {node.mutable_input(), node.mutable_output()}) {
                std::transform(list->begin(), list->end(), list->begin(), renamed);
            }
            bind_attributes(node, arguments);
            add_copy(node, opset, depth);
        }
        for (int index = 0; index < call.output_size(); ++index) {
            if (!call.output(index).empty()) {
                onnx::NodeProto result;
                result.set_name(name_of_node(call));
                result.set_op_type("Identity");
                result.add_input(renamed(function.output(index)));
                result.add_output(call.output(index));
                add_copy(result, opset, depth);
            }
        }
    }

    void add_copy(onnx::NodeProto& node, std::int64_t opset, std::size_t depth) {
        bytes_ += node.ByteSizeLong();
        if (++copies_ > limits::function_nodes || bytes_ > INT32_MAX) {
            model_.fail(fmt::format("its functions expand past the limit of {} nodes or 2 GiB",
                                    limits::function_nodes));
        }
        add(node, opset, depth);
    }

    ModelFile& model_;
    /// By name and overload.
    std::map<std::pair<std::string, std::vector<std::string>>, const onnx::FunctionProto*>
        functions_;
    std::map<const onnx::FunctionProto*, std::vector<std::string>> defaults_;
    std::size_t calls_ = 0;
    std::size_t copies_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace

void inline_functions(ModelFile& model, std::int64_t opset) {
    google::protobuf::RepeatedPtrField<onnx::NodeProto> written;
    written.Swap(model.proto->mutable_graph()->mutable_node());
    Inliner inliner(model);
    for (onnx::NodeProto& node : written) {
        inliner.add(node, opset, 0);
    }
}

}  // namespace crosstile::onnx_import
