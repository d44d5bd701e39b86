#include "sim/network/import/onnx/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/io/limits.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/rearrange.h"

namespace crosstile::onnx_import {
namespace {

/// Constants up to this size are computed at once, so that long chains of them do not recurse.
constexpr std::int64_t small_constant = 4096;

Shape without_empty_axes(Shape shape) {
    std::replace(shape.begin(), shape.end(), 0, 1);
    return shape;
}

/// The elements of `shape`, read from `source` with `strides`.
Numbers strided(const Numbers& source, const Shape& shape, const Shape& strides) {
    Numbers result(static_cast<std::size_t>(element_count(shape)));
    Shape at(shape.size(), 0);
    std::int64_t offset = 0;
    for (double& number : result) {
        number = source[static_cast<std::size_t>(offset)];
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            offset += strides[axis];
            if (++at[axis] < shape[axis]) {
                break;
            }
            offset -= std::exchange(at[axis], 0) * strides[axis];
        }
    }
    return result;
}

Numbers broadcast(const Value& x, const Shape& shape) {
    return strided(x.numbers(), shape,
                   broadcast_strides(x.shape, row_major_strides(x.shape), shape.size()));
}

/// Sizes pass 2^24, so their arithmetic cannot be done in the kernels' floats.
double fold_one(const ElementwiseFunction& function, const std::array<double, 3>& v) {
    static const std::map<std::string_view, double (*)(const std::array<double, 3>&)> exact{
        {"add", [](const std::array<double, 3>& a) { return a[0] + a[1]; }},
        {"subtract", [](const std::array<double, 3>& a) { return a[0] - a[1]; }},
        {"multiply", [](const std::array<double, 3>& a) { return a[0] * a[1]; }},
        {"divide", [](const std::array<double, 3>& a) { return a[0] / a[1]; }},
        {"remainder", [](const std::array<double, 3>& a) { return std::fmod(a[0], a[1]); }},
        {"modulo", [](const std::array<double, 3>& a) { return floored_remainder(a[0], a[1]); }},
        {"maximum", [](const std::array<double, 3>& a) { return std::max(a[0], a[1]); }},
        {"minimum", [](const std::array<double, 3>& a) { return std::min(a[0], a[1]); }},
        {"equal", [](const std::array<double, 3>& a) { return a[0] == a[1] ? 1.0 : 0.0; }},
        {"where", [](const std::array<double, 3>& a) { return a[0] != 0 ? a[1] : a[2]; }}};
    if (const auto found = exact.find(function.name); found != exact.end()) {
        return found->second(v);
    }
    return function.value(
        std::array{static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])}
            .data());
}

bool are_constant(const std::vector<Value>& values) {
    return std::all_of(values.begin(), values.end(),
                       [](const Value& value) { return value.constant != nullptr; });
}

}  // namespace

bool Value::is_integer() const {
    return (type >= 2 && type <= 9) || type == 12 || type == 13 || type == 21 || type == 22 ||
           type == 25 || type == 26;
}

Numbers Value::numbers() const {
    if (!constant) {
        throw ShapeError(
            "an operand that sets a shape or an index depends on the input's values, which is not "
            "modelled");
    }
    return constant->load();
}

Shape Value::integers() const {
    Shape whole;
    for (const double number : numbers()) {
        whole.push_back(
            std::isnan(number) ? 0 : static_cast<std::int64_t>(std::clamp(number, -4e18, 4e18)));
    }
    return whole;
}

double Value::scalar() const {
    if (size() != 1) {
        throw ShapeError("expected a single number, got the shape " + shape_text(shape));
    }
    return numbers()[0];
}

Value constant_of(const Shape& shape, Numbers numbers, std::int32_t type) {
    return {shape, type,
            std::make_shared<Constant>(
                Constant{.load = [numbers = std::move(numbers)] { return numbers; }})};
}

Value list_of(const Shape& numbers) {
    return constant_of({static_cast<std::int64_t>(numbers.size())},
                       Numbers(numbers.begin(), numbers.end()), int64_type);
}

Value derived(const Shape& shape, std::int32_t type, const std::vector<Value>& sources,
              std::function<Numbers()> compute) {
    check_shape(without_empty_axes(shape));
    Constant constant{.load = std::move(compute)};
    for (const Value& source : sources) {
        if (!source.constant) {
            throw ShapeError("it is modelled only for constant operands");
        }
        constant.is_missing = constant.is_missing || source.constant->is_missing;
        constant.is_weight = constant.is_weight || source.constant->is_weight;
        constant.name = constant.name.empty() ? source.constant->name : constant.name;
    }
    constant.step = sources.size() == 1 ? sources[0].constant->step : std::nullopt;
    if (element_count(shape) <= small_constant && !constant.is_missing) {
        constant.load = [numbers = element_count(shape) == 0 ? Numbers() : constant.load()] {
            return numbers;
        };
    }
    return {shape, type, std::make_shared<Constant>(std::move(constant))};
}

Shape counting(std::int64_t start, std::int64_t end, std::int64_t step) {
    if (step == 0 || (end - start) / step > limits::vectors) {
        throw ShapeError(
            fmt::format("cannot count from {} to {} in steps of {}", start, end, step));
    }
    Shape numbers;
    for (; step > 0 ? start < end : start > end; start += step) {
        numbers.push_back(start);
    }
    return numbers;
}

Value Algebra::reshape(const Value& x, const Shape& shape) {
    Value result = x;
    result.shape = x.size() == 0 ? shape : resolved_shape(shape, x.shape);
    if (result.size() != x.size()) {
        throw ShapeError(
            fmt::format("cannot reshape {} to {}", shape_text(x.shape), shape_text(shape)));
    }
    if (!x.constant && result.shape != x.shape) {
        result.tensor = add_reshape(builder, x.tensor, result.shape);
    } else if (x.constant && x.constant->transpose_of && result.shape != x.shape) {
        return derived(result.shape, x.type, {x}, [x] { return x.numbers(); });
    }
    return result;
}

Value Algebra::transpose(const Value& x, const Shape& order) {
    const Shape axes = counting(0, x.rank());
    if (!std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end())) {
        throw ShapeError(fmt::format("the order {} does not name each axis of {} once",
                                     shape_text(order), shape_text(x.shape)));
    }
    if (order == axes) {
        return x;
    }
    if (!x.constant) {
        return value_of(add_transpose(builder, x.tensor, order), x.type);
    }
    Shape shape;
    Shape strides;
    for (const std::int64_t axis : order) {
        shape.push_back(x.shape[static_cast<std::size_t>(axis)]);
        strides.push_back(row_major_strides(x.shape)[static_cast<std::size_t>(axis)]);
    }
    Value result =
        derived(shape, x.type, {x}, [=] { return strided(x.numbers(), shape, strides); });
    std::const_pointer_cast<Constant>(result.constant)->transpose_of =
        x.rank() == 2 ? x.constant : nullptr;
    return result;
}

Value Algebra::select(const Value& x, std::size_t axis, const Shape& coordinates, double fill) {
    Shape shape = x.shape;
    const std::int64_t extent =
        std::exchange(shape.at(axis), static_cast<std::int64_t>(coordinates.size()));
    if (std::any_of(coordinates.begin(), coordinates.end(),
                    [&](std::int64_t at) { return at >= extent || at < -1; })) {
        throw ShapeError(
            fmt::format("an index is outside axis {} of {}", axis, shape_text(x.shape)));
    }
    if (coordinates.empty()) {
        return constant_of(shape, {}, x.type);
    }
    if (shape == x.shape && coordinates == counting(0, extent)) {
        return x;
    }
    if (!x.constant) {
        std::vector<Shape> lists(shape.size());
        lists[axis] = coordinates;
        return value_of(add_select(builder, x.tensor, lists, static_cast<float>(fill)), x.type);
    }
    return derived(shape, x.type, {x}, [=] {
        const Numbers source = x.numbers();
        const std::int64_t inner = row_major_strides(shape)[axis];
        Numbers result;
        for (std::int64_t outer = 0;
             static_cast<std::int64_t>(result.size()) < element_count(shape);
             outer += extent * inner) {
            for (const std::int64_t at : coordinates) {
                for (std::int64_t index = 0; index < inner; ++index) {
                    result.push_back(
                        at < 0 ? fill
                               : source[static_cast<std::size_t>(outer + at * inner + index)]);
                }
            }
        }
        return result;
    });
}

Value Algebra::slice(const Value& x, std::size_t axis, std::int64_t begin, std::int64_t end,
                     std::int64_t step) {
    return select(x, axis, counting(begin, end, step));
}

Value Algebra::expand(const Value& x, const Shape& shape) {
    const Shape full = broadcast_shape(x.shape, shape);
    if (x.constant) {
        return full == x.shape ? x : derived(full, x.type, {x}, [=] { return broadcast(x, full); });
    }
    check_shape(full);
    Shape aligned(full.size() - x.shape.size(), 1);
    aligned.insert(aligned.end(), x.shape.begin(), x.shape.end());
    Value result = reshape(x, aligned);
    for (std::size_t axis = 0; axis < full.size(); ++axis) {
        if (aligned[axis] != full[axis]) {
            result = select(result, axis, Shape(counting(0, full[axis]).size(), 0));
        }
    }
    return result;
}

Value Algebra::concat(std::vector<Value> parts, std::int64_t axis) {
    Value first = parts.at(0);
    std::erase_if(parts, [](const Value& part) { return part.size() == 0; });
    if (parts.size() < 2) {
        return parts.empty() ? first : parts[0];
    }
    if (!are_constant(parts)) {
        std::vector<TensorId> tensors(parts.size());
        std::transform(parts.begin(), parts.end(), tensors.begin(),
                       [&](const Value& part) { return tensor_of(part); });
        return value_of(add_concat(builder, tensors, axis), first.type);
    }
    Shape shape = parts[0].shape;
    const std::size_t joined = axis_of(axis, shape);
    std::int64_t extent = 0;
    for (const Value& part : parts) {
        extent += shape[joined] = part.shape[axis_of(axis, part.shape)];
        if (part.shape != shape) {
            throw ShapeError(fmt::format("cannot join {} and {} along axis {}",
                                         shape_text(parts[0].shape), shape_text(part.shape), axis));
        }
    }
    shape[joined] = extent;
    return derived(shape, first.type, parts, [=] {
        Numbers result(static_cast<std::size_t>(element_count(shape)));
        const std::int64_t inner = row_major_strides(shape)[joined];
        std::int64_t start = 0;
        for (const Value& part : parts) {
            const Numbers source = part.numbers();
            const std::int64_t run = part.shape[joined] * inner;
            for (std::int64_t outer = 0; outer * run < part.size(); ++outer) {
                std::copy_n(source.begin() + outer * run, run,
                            result.begin() + outer * extent * inner + start);
            }
            start += run;
        }
        return result;
    });
}

Value Algebra::apply(std::string_view function, const std::vector<Value>& operands) {
    const ElementwiseFunction& row = *find_elementwise(function);
    const std::int32_t type =
        row.slope == nullptr ? bool_type : operands.at(function == "where" ? 1 : 0).type;
    Shape shape;
    for (const Value& operand : operands) {
        shape = broadcast_shape(shape, operand.shape);
    }
    if (operands.size() != row.arity) {
        throw ShapeError(fmt::format("expected {} inputs, got {}", row.arity, operands.size()));
    }
    if (!are_constant(operands)) {
        std::vector<Operand> slots(operands.size());
        std::transform(operands.begin(), operands.end(), slots.begin(), [&](const Value& operand) {
            return operand.constant ? Operand::parameter(parameter_of(operand), operand.shape)
                                    : Operand::tensor(operand.tensor);
        });
        return {shape, type, nullptr, add_elementwise(builder, function, slots)};
    }
    return derived(shape, type, operands, [=, &row] {
        std::vector<Numbers> sources(operands.size());
        std::transform(operands.begin(), operands.end(), sources.begin(),
                       [&](const Value& operand) { return broadcast(operand, shape); });
        for (std::size_t index = 0; index < sources[0].size(); ++index) {
            sources[0][index] = fold_one(
                row,
                {sources[0][index], sources[sources.size() / 2][index], sources.back()[index]});
        }
        if (type == float_type) {  // or floor(10 * 0.7f) would be 6
            std::transform(sources[0].begin(), sources[0].end(), sources[0].begin(),
                           [](double number) { return static_cast<float>(number); });
        }
        return sources[0];
    });
}

Value Algebra::activate(std::string_view function, const Value& x,
                        std::optional<std::pair<float, float>> attributes) {
    const ActivationFunction& row = *find_activation(function);
    const Attributes given =
        attributes ? Attributes{attributes->first, attributes->second} : row.defaults;
    if (!x.constant) {
        return {x.shape, x.type, nullptr, add_activation(builder, x.tensor, function, given)};
    }
    return derived(x.shape, x.type, {x}, [=, &row] {
        Numbers numbers = x.numbers();
        for (double& number : numbers) {
            auto single = static_cast<float>(number);
            row.apply(&single, &single, 1, given);
            number = row.name == "truncate" ? std::trunc(number)
                                            : (row.name == "floor" ? std::floor(number) : single);
        }
        return numbers;
    });
}

TensorId Algebra::tensor_of(const Value& x) {
    return x.constant
               ? add_elementwise(builder, "copy", {Operand::parameter(parameter_of(x), x.shape)})
               : x.tensor;
}

ParameterId Algebra::parameter_of(const Value& x, bool may_train) {
    if (!x.constant) {
        throw ShapeError("its weights are computed from the input, which is not modelled");
    }
    std::string name =
        x.constant->name.empty() ? builder.layer().name + ".constant" : x.constant->name;
    if (const int uses = name_uses_[name]++; uses > 0) {
        name += fmt::format("#{}", uses);
    }
    return builder.add_parameter({.name = name,
                                  .shape = x.shape.empty() ? Shape{1} : x.shape,
                                  .trainable = may_train && x.constant->is_weight,
                                  .load =
                                      [constant = x.constant] {
                                          const Numbers numbers = constant->load();
                                          return std::vector<float>(numbers.begin(), numbers.end());
                                      },
                                  .is_derived = !x.constant->is_weight,
                                  .is_missing = x.constant->is_missing,
                                  .step = x.constant->step});
}

ParameterId Algebra::shared_parameter_of(const Value& x, bool is_row_major) {
    const auto [entry, is_new] = shared_.try_emplace({x.constant, x.shape, is_row_major});
    if (is_new) {
        entry->second = parameter_of(x);
    }
    return entry->second;
}

}  // namespace crosstile::onnx_import
