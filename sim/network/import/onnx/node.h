#pragma once

#include <map>
#include <set>

#include "sim/network/import/onnx/length_uses.h"
#include "sim/network/import/onnx/value.h"

namespace crosstile::onnx_import {

struct Attribute {
    Numbers numbers;
    std::vector<std::string> texts;
    std::optional<Value> tensor;
};

using Outputs = std::vector<Value>;

/// One ONNX node, free of protobuf. It notes which attributes and inputs its converter reads, so
/// that one which nothing read is refused and never silently dropped.
struct OnnxNode {
    Algebra& algebra;
    LengthUses& length_uses;
    std::int64_t opset;
    std::string type;
    Task task = Task::inference;
    std::vector<std::optional<Value>> inputs;
    std::map<std::string, Attribute> attributes;
    std::vector<bool> is_used;  ///< By output.
    /// Of the first output, if shape inference stored it in the model; -1 where it is not known.
    std::optional<Shape> declared_shape;
    mutable std::set<std::string> read_attributes;
    mutable std::set<std::size_t> read_inputs;

    [[nodiscard]] GraphBuilder& builder() const { return algebra.builder; }
    [[nodiscard]] bool has(std::size_t input) const {
        return input < inputs.size() && inputs[input].has_value();
    }
    /// Throws ShapeError if it is absent.
    [[nodiscard]] const Value& operator[](std::size_t input) const;
    [[nodiscard]] std::optional<Value> optional_input(std::size_t input) const {
        return has(input) ? std::optional((*this)[input]) : std::nullopt;
    }
    /// Whether an input is a constant whose values the model does not hold.
    [[nodiscard]] bool lacks_values(std::size_t input) const {
        return has(input) && (*this)[input].constant && (*this)[input].constant->is_missing;
    }
    /// The declared shape, where it has to stand in for an input that lacks its values.
    [[nodiscard]] std::optional<Shape> shape_in_place_of(std::size_t input) const {
        return lacks_values(input) ? declared_shape : std::nullopt;
    }
    [[nodiscard]] std::vector<Value> all_inputs() const;
    [[nodiscard]] TensorId tensor(std::size_t input) const {
        return algebra.tensor_of((*this)[input]);
    }

    /// Null if it is absent.
    [[nodiscard]] const Attribute* attribute(const std::string& name) const;
    [[nodiscard]] double number(const std::string& name, double absent) const;
    [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t absent) const {
        return integers(name, {absent}).at(0);
    }
    [[nodiscard]] bool flag(const std::string& name) const { return integer(name, 0) != 0; }
    [[nodiscard]] Shape integers(const std::string& name, const Shape& absent = {}) const;
    /// One of `modelled`, of which the first is the default. Throws ShapeError for any other.
    [[nodiscard]] std::string choice(const std::string& name,
                                     const std::vector<std::string>& modelled) const;
    /// A list that later opsets moved from an attribute to an input.
    [[nodiscard]] Shape list(std::size_t input, const std::string& name) const {
        return has(input) ? (*this)[input].integers() : integers(name);
    }

    /// Throws ShapeError if the attribute is given with another value.
    void require_value(const std::string& name, std::int64_t modelled) const;
    /// For attributes that cannot change this node's result.
    void ignore(std::initializer_list<const char*> names) const {
        read_attributes.insert(names.begin(), names.end());
    }
    void ignore_input(std::size_t input) const { read_inputs.insert(input); }
    /// Throws ShapeError, with the names, unless every attribute and input was read or ignored.
    void check_all_read() const;

    /// What another operator makes of `operands`, with this node's attributes.
    [[nodiscard]] Outputs convert_as(const std::string& other,
                                     std::vector<std::optional<Value>> operands) const;
    /// A line on standard error, with the layer's name before it.
    void warn(const std::string& message) const;
};

/// Throws ShapeError, "... is not modelled", unless `is_modelled`.
void require(bool is_modelled, const std::string& what);

/// By operator; one outside the standard domain is "domain.Name".
using Converters = std::map<std::string, std::function<Outputs(const OnnxNode&)>>;

const Converters& all_converters();

/// For operators with one output.
template <typename Convert>
auto single(Convert convert) {
    return [convert](const OnnxNode& node) { return Outputs{convert(node)}; };
}

void add_attention_converters(Converters& converters);
void add_index_converters(Converters& converters);
void add_layout_converters(Converters& converters);
void add_math_converters(Converters& converters);
void add_norm_converters(Converters& converters);
void add_product_converters(Converters& converters);
void add_quantised_converters(Converters& converters);
void add_recurrent_converters(Converters& converters);
void add_resize_converters(Converters& converters);
void add_window_converters(Converters& converters);

}  // namespace crosstile::onnx_import
