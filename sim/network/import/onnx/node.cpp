#include "sim/network/import/onnx/node.h"

#include <fmt/core.h>

namespace crosstile::onnx_import {

const Value& OnnxNode::operator[](std::size_t input) const {
    if (input < inputs.size()) {
        if (const std::optional<Value>& value = inputs[input]) {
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

double OnnxNode::number(const std::string& name, double absent) const {
    return attributes.contains(name) ? attributes.at(name).numbers.at(0) : absent;
}

Shape OnnxNode::integers(const std::string& name, const Shape& absent) const {
    return attributes.contains(name) ? constant_of({}, attributes.at(name).numbers).integers()
                                     : absent;
}

std::string OnnxNode::text(const std::string& name, const std::string& absent) const {
    return attributes.contains(name) ? attributes.at(name).texts.at(0) : absent;
}

void require(bool is_modelled, const std::string& what) {
    if (!is_modelled) {
        throw ShapeError(what + " is not modelled");
    }
}

}  // namespace crosstile::onnx_import
