#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile::onnx_import {

using Numbers = std::vector<double>;

/// Values that are known before the run. Large ones are computed only if something asks for them,
/// so folding works on shapes where the weights are absent.
struct Constant {
    std::string name;
    std::function<Numbers()> load;
    bool is_missing = false;  ///< `load` throws, because the model or its file lacks the values.
    bool is_weight = false;   ///< It comes from a stored tensor that training would change.
    std::shared_ptr<const Constant> transpose_of;
    std::optional<double> step;  ///< Of the codes that it was dequantised from; the smallest.
};

/// What an ONNX name stands for: a constant, or a tensor of our graph.
struct Value {
    Shape shape;
    std::int32_t type = 1;  ///< ONNX's element type.
    std::shared_ptr<const Constant> constant;
    TensorId tensor = 0;

    [[nodiscard]] std::int64_t size() const { return element_count(shape); }
    [[nodiscard]] std::int64_t rank() const { return static_cast<std::int64_t>(shape.size()); }
    [[nodiscard]] bool is_integer() const;
    /// Throws ShapeError if it is not a constant.
    [[nodiscard]] Numbers numbers() const;
    [[nodiscard]] Shape integers() const;
    [[nodiscard]] double scalar() const;
};

inline constexpr std::int32_t float_type = 1;
inline constexpr std::int32_t uint8_type = 2;
inline constexpr std::int32_t int32_type = 6;
inline constexpr std::int32_t int64_type = 7;
inline constexpr std::int32_t bool_type = 9;

Value constant_of(const Shape& shape, Numbers numbers, std::int32_t type = float_type);
Value list_of(const Shape& numbers);
/// A constant that `compute` makes from `sources`.
Value derived(const Shape& shape, std::int32_t type, const std::vector<Value>& sources,
              std::function<Numbers()> compute);

/// Operators on values. Each folds constants, and adds nodes for tensors.
class Algebra {
public:
    explicit Algebra(GraphBuilder& graph) : builder(graph) {}

    Value reshape(const Value& x, const Shape& shape);
    Value transpose(const Value& x, const Shape& order);
    /// Along one axis; -1 gives `fill`.
    Value select(const Value& x, std::size_t axis, const Shape& coordinates, double fill = 0);
    Value slice(const Value& x, std::size_t axis, std::int64_t begin, std::int64_t end,
                std::int64_t step = 1);
    Value expand(const Value& x, const Shape& shape);
    Value concat(std::vector<Value> parts, std::int64_t axis);
    Value apply(std::string_view function, const std::vector<Value>& operands);
    Value activate(std::string_view function, const Value& x,
                   std::optional<std::pair<float, float>> attributes = std::nullopt);

    [[nodiscard]] Value value_of(TensorId tensor, std::int32_t type = float_type) const {
        return {builder.shape(tensor), type, nullptr, tensor};
    }
    /// A constant is streamed out of memory for each sample.
    TensorId tensor_of(const Value& x);
    /// A parameter of its own, since exporters merge tensors that happen to be equal.
    ParameterId parameter_of(const Value& x, bool may_train = true);
    /// A matrix or a table, which its users share.
    ParameterId shared_parameter_of(const Value& x, bool is_row_major = false);

    GraphBuilder& builder;

private:
    std::map<std::tuple<std::shared_ptr<const Constant>, Shape, bool>, ParameterId> shared_;
    std::map<std::string, int> name_uses_;
};

/// start, start + step, ... before `end`.
Shape counting(std::int64_t start, std::int64_t end, std::int64_t step = 1);

}  // namespace crosstile::onnx_import
