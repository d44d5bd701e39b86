#include <algorithm>
#include <cmath>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"

// Operators that make constants, or move elements.

namespace crosstile::onnx_import {
namespace {

std::int64_t clamped(std::int64_t index, std::int64_t size, std::int64_t lowest,
                     std::int64_t highest) {
    return std::max(std::min(index < 0 ? index + size : index, highest), lowest);
}

Value constant_node(const OnnxNode& node) {
    require(node.attributes.size() == 1, "a Constant without one value");
    const std::string& name = node.attributes.begin()->first;
    const Attribute& attribute = *node.attribute(name);
    require(attribute.tensor || name.starts_with("value_int") || name.starts_with("value_float"),
            "a Constant with " + in_quotes(name));
    return attribute.tensor
               ? *attribute.tensor
               : constant_of(name.ends_with('s')
                                 ? Shape{static_cast<std::int64_t>(attribute.numbers.size())}
                                 : Shape(),
                             attribute.numbers,
                             name.starts_with("value_int") ? int64_type : float_type);
}

Value constant_of_shape(const OnnxNode& node) {
    const Value zero = constant_of({}, {0});
    const Attribute* given = node.attribute("value");
    const Value fill = given != nullptr ? given->tensor.value_or(zero) : zero;
    return node.algebra.expand(node.algebra.reshape(fill, {}), node[0].integers());
}

Value shape_node(const OnnxNode& node) {
    const std::int64_t rank = node[0].rank();
    return node.algebra.slice(list_of(node[0].shape), 0,
                              clamped(node.integer("start", 0), rank, 0, rank),
                              clamped(node.integer("end", rank), rank, 0, rank));
}

Value range_node(const OnnxNode& node) {
    node.ignore({"stash_type"});  // all arithmetic is in float32
    const double count = std::ceil((node[1].scalar() - node[0].scalar()) / node[2].scalar());
    require(std::abs(count) <= static_cast<double>(limits::vectors), "a Range of this length");
    Value steps = list_of(counting(0, static_cast<std::int64_t>(count)));
    steps.type = node[0].type;
    return node.algebra.apply("add", {node.algebra.apply("multiply", {steps, node[2]}), node[0]});
}

Value reshape_node(const OnnxNode& node) {
    const bool allows_zero = node.flag("allowzero");
    if (const std::optional<Shape> declared = node.shape_in_place_of(1)) {
        return node.algebra.reshape(node[0], *declared);
    }
    Shape shape = node[1].integers();
    for (std::size_t axis = 0; axis < shape.size() && !allows_zero; ++axis) {
        shape[axis] = shape[axis] == 0 ? node[0].shape.at(axis) : shape[axis];
    }
    return node.algebra.reshape(node[0], shape);
}

Value flatten_node(const OnnxNode& node) {
    const Shape& shape = node[0].shape;
    return node.algebra.reshape(
        node[0], {element_count(Shape(shape.begin(),
                                      shape.begin() + clamped(node.integer("axis", 1),
                                                              node[0].rank(), 0, node[0].rank()))),
                  -1});
}

Value squeeze_node(const OnnxNode& node) {
    if (const std::optional<Shape> declared = node.shape_in_place_of(1)) {
        return node.algebra.reshape(node[0], *declared);
    }
    Shape shape = node[0].shape;
    Shape axes = node.list(1, "axes");
    if (axes.empty()) {
        axes = counting(0, node[0].rank());
        std::erase_if(axes, [&](std::int64_t axis) { return shape[axis_of(axis, shape)] != 1; });
        const std::string& name = node.builder().layer().name;
        axes = node.length_uses.squeezed_axes.try_emplace(name, axes).first->second;
    }
    for (const std::int64_t axis : axes) {
        require(std::exchange(shape[axis_of(axis, shape)], -1) == 1,
                "squeezing an axis that is not 1");
    }
    std::erase(shape, -1);
    return node.algebra.reshape(node[0], shape);
}

Value unsqueeze_node(const OnnxNode& node) {
    if (const std::optional<Shape> declared = node.shape_in_place_of(1)) {
        return node.algebra.reshape(node[0], *declared);
    }
    const Shape axes = node.list(1, "axes");
    Shape shape(node[0].shape.size() + axes.size(), -1);
    for (const std::int64_t axis : axes) {
        shape[axis_of(axis, shape)] = 1;
    }
    std::size_t next = 0;
    for (std::int64_t& extent : shape) {
        extent = extent == 1 ? 1 : node[0].shape.at(next++);
    }
    return node.algebra.reshape(node[0], shape);
}

Outputs split_node(const OnnxNode& node) {
    const std::size_t axis = axis_of(node.integer("axis", 0), node[0].shape);
    const std::int64_t extent = node[0].shape[axis];
    const Shape sizes = node.list(1, "split");
    node.require_value("num_outputs", static_cast<std::int64_t>(node.is_used.size()));
    Outputs parts;
    for (std::int64_t begin = 0; parts.size() < node.is_used.size();) {
        const std::int64_t size =
            sizes.empty() ? ceil_div(extent, static_cast<std::int64_t>(node.is_used.size()))
                          : sizes.at(parts.size());
        const std::int64_t end = std::clamp(begin + size, begin, extent);
        parts.push_back(node.algebra.slice(node[0], axis, std::exchange(begin, end), end));
    }
    return parts;
}

void note_cut(const OnnxNode& node, const Value& x, std::size_t axis, const Shape& bounds) {
    if (x.constant) {
        return;
    }
    LengthUses::Cut cut{x.tensor, axis};
    for (const std::int64_t bound : bounds) {
        const bool is_endless = bound > limits::vectors || bound < -limits::vectors;
        if (!is_endless && std::abs(bound) > x.shape[axis]) {
            cut.clamped_bound = std::max(cut.clamped_bound, std::abs(bound));
        }
    }
    node.length_uses.cuts[{node.builder().layer().name, axis}] = cut;
}

Value slice_node(const OnnxNode& node) {
    const Shape starts = node.list(1, "starts");
    const Shape ends = node.list(2, "ends");
    const Shape axes = node.list(3, "axes");
    const Shape steps = node.list(4, "steps");
    Value result = node[0];
    for (std::size_t index = 0; index < starts.size(); ++index) {
        const std::size_t axis =
            axis_of(axes.empty() ? static_cast<std::int64_t>(index) : axes.at(index), result.shape);
        const std::int64_t size = result.shape[axis];
        const std::int64_t step = steps.empty() ? 1 : steps.at(index);
        const std::int64_t back = step < 0 ? 1 : 0;
        note_cut(node, result, axis, {starts[index], ends.at(index)});
        result = node.algebra.slice(result, axis, clamped(starts[index], size, 0, size - back),
                                    clamped(ends.at(index), size, -back, size - back), step);
    }
    return result;
}

std::int64_t padded_source(std::int64_t at, std::int64_t size, const std::string& mode) {
    const auto wrapped = [at](std::int64_t period) {
        return period > 0 ? (at % period + period) % period : 0;
    };
    if (mode == "reflect") {
        return size - 1 - std::abs(wrapped(2 * size - 2) - (size - 1));
    }
    if (mode == "wrap" || mode == "edge") {
        return mode == "wrap" ? wrapped(size) : std::max<std::int64_t>(std::min(at, size - 1), 0);
    }
    return at >= 0 && at < size ? at : -1;
}

Value pad_node(const OnnxNode& node) {
    const Shape pads = node.list(1, "pads");
    const Shape axes = node.has(3) ? node[3].integers() : counting(0, node[0].rank());
    const std::string mode = node.choice("mode", {"constant", "reflect", "edge", "wrap"});
    const double fill = node.has(2) ? node[2].scalar() : node.number("value", 0);
    Value result = node[0];
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::size_t axis = axis_of(axes[index], result.shape);
        const std::int64_t before = pads.at(index);
        const std::int64_t end = result.shape[axis] + pads.at(axes.size() + index);
        // Negative pads crop first, and the others see only what is left.
        const std::int64_t first = std::max<std::int64_t>(-before, 0);
        const std::int64_t kept = std::min(end, result.shape[axis]) - first;
        Shape sources = counting(-before, end);
        require(kept > 0 || sources.empty() || mode == "constant", "padding from an empty axis");
        std::transform(sources.begin(), sources.end(), sources.begin(), [&](std::int64_t at) {
            const std::int64_t source = padded_source(at - first, kept, mode);
            return source < 0 ? source : first + source;
        });
        result = node.algebra.select(result, axis, sources, fill);
    }
    return result;
}

Value tile_node(const OnnxNode& node) {
    const Shape repeats = node[1].integers();
    Value result = node[0];
    for (std::size_t axis = 0; axis < result.shape.size(); ++axis) {
        Shape sources =
            counting(0, result.shape[axis] *
                            std::clamp<std::int64_t>(repeats.at(axis), 0, 2 * limits::vectors));
        std::transform(sources.begin(), sources.end(), sources.begin(),
                       [&](std::int64_t at) { return at % result.shape[axis]; });
        result = node.algebra.select(result, axis, sources);
    }
    return result;
}

Value shuffle_blocks(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const Shape& x = node[0].shape;
    const std::int64_t block = node.integer("blocksize", 0);
    require(x.size() == 4 && block > 0 && block <= limits::vectors,
            node.type + " with this shape or block size");
    const bool is_depth_first = node.choice("mode", {"DCR", "CRD"}) == "DCR";
    if (node.type == "SpaceToDepth") {
        return algebra.reshape(
            algebra.transpose(
                algebra.reshape(node[0], {x[0], x[1], x[2] / block, block, x[3] / block, block}),
                is_depth_first ? Shape{0, 3, 5, 1, 2, 4} : Shape{0, 1, 3, 5, 2, 4}),
            {x[0], -1, x[2] / block, x[3] / block});
    }
    const Value split_up =
        algebra.reshape(node[0], is_depth_first ? Shape{x[0], block, block, -1, x[2], x[3]}
                                                : Shape{x[0], -1, block, block, x[2], x[3]});
    return algebra.reshape(algebra.transpose(split_up, is_depth_first ? Shape{0, 3, 4, 1, 5, 2}
                                                                      : Shape{0, 1, 4, 2, 5, 3}),
                           {x[0], -1, x[2] * block, x[3] * block});
}

Value triangle_node(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const Shape& shape = node[0].shape;
    const std::int64_t shift = node.has(1) ? node[1].integers().at(0) : 0;
    const Value rows =
        algebra.reshape(list_of(counting(shift, shift + shape[axis_of(-2, shape)])), {-1, 1});
    const Value kept =
        algebra.apply(node.integer("upper", 1) != 0 ? "less_or_equal" : "greater_or_equal",
                      {rows, list_of(counting(0, shape.back()))});
    return algebra.apply("where", {kept, node[0], constant_of({}, {0})});
}

}  // namespace

void add_layout_converters(Converters& converters) {
    using In = const OnnxNode&;
    const std::map<std::string, std::function<Value(In)>> table{
        {"Identity", [](In node) { return node[0]; }},
        {"Size", [](In node) { return node.algebra.reshape(list_of({node[0].size()}), {}); }},
        {"Transpose",
         [](In node) {
             return node.algebra.transpose(
                 node[0], node.integers("perm", counting(node[0].rank() - 1, -1, -1)));
         }},
        {"Concat",
         [](In node) { return node.algebra.concat(node.all_inputs(), node.integer("axis", 0)); }},
        {"Expand", [](In node) { return node.algebra.expand(node[0], node[1].integers()); }},
        {"Constant", constant_node},
        {"ConstantOfShape", constant_of_shape},
        {"Shape", shape_node},
        {"Range", range_node},
        {"Reshape", reshape_node},
        {"Flatten", flatten_node},
        {"Squeeze", squeeze_node},
        {"Unsqueeze", unsqueeze_node},
        {"Slice", slice_node},
        {"Pad", pad_node},
        {"Tile", tile_node},
        {"Trilu", triangle_node},
        {"DepthToSpace", shuffle_blocks},
        {"SpaceToDepth", shuffle_blocks}};
    for (const auto& [type, convert] : table) {
        converters[type] = single(convert);
    }
    converters["Split"] = split_node;
}

}  // namespace crosstile::onnx_import
