#include "sim/network/import/onnx/node.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/text.h"

namespace crosstile::onnx_import {

const Value& OnnxNode::operator[](std::size_t input) const {
    if (input < inputs.size()) {
        if (const std::optional<Value>& value = inputs[input]) {
            read_inputs.insert(input);
            return *value;
        }
    }
    throw ShapeError(fmt::format("its input {} is missing", input));
}

std::vector<Value> OnnxNode::all_inputs() const {
    std::vector<Value> values{(*this)[0]};
    for (std::size_t input = 1; input < inputs.size(); ++input) {
        values.push_back((*this)[input]);
    }
    return values;
}

const Attribute* OnnxNode::attribute(const std::string& name) const {
    const auto found = attributes.find(name);
    if (found == attributes.end()) {
        return nullptr;
    }
    read_attributes.insert(name);
    return &found->second;
}

double OnnxNode::number(const std::string& name, double absent) const {
    const Attribute* given = attribute(name);
    return given != nullptr ? given->numbers.at(0) : absent;
}

Shape OnnxNode::integers(const std::string& name, const Shape& absent) const {
    const Attribute* given = attribute(name);
    return given != nullptr ? constant_of({}, given->numbers).integers() : absent;
}

std::string OnnxNode::choice(const std::string& name,
                             const std::vector<std::string>& modelled) const {
    const Attribute* given = attribute(name);
    if (given == nullptr || given->texts.at(0).empty()) {
        return modelled[0];
    }
    require(std::count(modelled.begin(), modelled.end(), given->texts[0]) > 0,
            name + "=" + in_quotes(given->texts[0]));
    return given->texts[0];
}

void OnnxNode::require_value(const std::string& name, std::int64_t modelled) const {
    const std::int64_t given = integer(name, modelled);
    require(given == modelled, fmt::format("{}={}", name, given));
}

void OnnxNode::check_all_read() const {
    std::vector<std::string> unread;
    for (const auto& [name, given] : attributes) {
        // ONNX keeps names with two underscores for tools' own notes.
        if (!read_attributes.contains(name) && !name.starts_with("__")) {
            unread.push_back("attribute " + in_quotes(name));
        }
    }
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        if (has(input) && !read_inputs.contains(input)) {
            unread.push_back(fmt::format("input {}", input));
        }
    }
    if (!unread.empty()) {
        throw ShapeError(fmt::format("its {} {} not modelled", joined(unread, " and "),
                                     unread.size() > 1 ? "are" : "is"));
    }
}

Outputs OnnxNode::convert_as(const std::string& other,
                             std::vector<std::optional<Value>> operands) const {
    OnnxNode node = *this;
    node.type = other;
    node.inputs = std::move(operands);
    Outputs outputs = all_converters().at(other)(node);
    read_attributes.merge(node.read_attributes);
    return outputs;
}

void OnnxNode::warn(const std::string& message) const {
    builder().graph().warnings.push_back("node " + in_quotes(builder().layer().name) + " " +
                                         message);
}

const Converters& all_converters() {
    static const Converters all = [] {
        Converters converters;
        for (const auto add :
             {add_attention_converters, add_index_converters, add_layout_converters,
              add_math_converters, add_norm_converters, add_product_converters,
              add_quantised_converters, add_recurrent_converters, add_resize_converters,
              add_window_converters}) {
            add(converters);
        }
        return converters;
    }();
    return all;
}

void require(bool is_modelled, const std::string& what) {
    if (!is_modelled) {
        throw ShapeError(what + " is not modelled");
    }
}

}  // namespace crosstile::onnx_import
