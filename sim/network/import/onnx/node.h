#pragma once

#include <map>

#include "sim/network/import/onnx/value.h"

namespace crosstile::onnx_import {

struct Attribute {
    Numbers numbers;
    std::vector<std::string> texts;
    std::optional<Value> tensor;
};

/// One ONNX node, free of protobuf.
struct OnnxNode {
    Algebra& algebra;
    std::int64_t opset;
    std::string type;
    std::vector<std::optional<Value>> inputs;
    std::map<std::string, Attribute> attributes;
    std::vector<bool> is_used;  ///< By output.

    [[nodiscard]] GraphBuilder& builder() const { return algebra.builder; }
    [[nodiscard]] bool has(std::size_t input) const {
        return input < inputs.size() && inputs[input].has_value();
    }
    /// Throws ShapeError if it is absent.
    [[nodiscard]] const Value& operator[](std::size_t input) const;
    [[nodiscard]] std::vector<Value> all_inputs() const;
    [[nodiscard]] TensorId tensor(std::size_t input) const {
        return algebra.tensor_of((*this)[input]);
    }

    [[nodiscard]] double number(const std::string& name, double absent) const;
    [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t absent) const {
        return integers(name, {absent}).at(0);
    }
    [[nodiscard]] Shape integers(const std::string& name, const Shape& absent = {}) const;
    [[nodiscard]] std::string text(const std::string& name, const std::string& absent) const;
    /// A list that later opsets moved from an attribute to an input.
    [[nodiscard]] Shape list(std::size_t input, const std::string& name) const {
        return has(input) ? (*this)[input].integers() : integers(name);
    }
};

/// Throws ShapeError, "... is not modelled", unless `is_modelled`.
void require(bool is_modelled, const std::string& what);

using Outputs = std::vector<Value>;
using Converters = std::map<std::string, std::function<Outputs(const OnnxNode&)>>;

/// For operators with one output.
template <typename Convert>
auto single(Convert convert) {
    return [convert](const OnnxNode& node) { return Outputs{convert(node)}; };
}

void add_weight_converters(Converters& converters);
void add_math_converters(Converters& converters);
void add_layout_converters(Converters& converters);

}  // namespace crosstile::onnx_import
