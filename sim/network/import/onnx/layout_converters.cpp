#include <algorithm>
#include <cmath>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/embedding.h"

// Operators that make constants, or move elements.

namespace crosstile::onnx_import {
namespace {

Value list_of(const Shape& numbers) {
    return constant_of({static_cast<std::int64_t>(numbers.size())},
                       Numbers(numbers.begin(), numbers.end()), int64_type);
}

std::int64_t clamped(std::int64_t index, std::int64_t size, std::int64_t lowest,
                     std::int64_t highest) {
    return std::max(std::min(index < 0 ? index + size : index, highest), lowest);
}

Value constant_node(const OnnxNode& node) {
    require(node.attributes.size() == 1, "a Constant without one value");
    const auto& [name, attribute] = *node.attributes.begin();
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
    const Value fill = node.attributes.contains("value")
                           ? node.attributes.at("value").tensor.value_or(zero)
                           : zero;
    return node.algebra.expand(node.algebra.reshape(fill, {}), node[0].integers());
}

Value shape_node(const OnnxNode& node) {
    const std::int64_t rank = node[0].rank();
    return node.algebra.slice(list_of(node[0].shape), 0,
                              clamped(node.integer("start", 0), rank, 0, rank),
                              clamped(node.integer("end", rank), rank, 0, rank));
}

Value range_node(const OnnxNode& node) {
    const double count = std::ceil((node[1].scalar() - node[0].scalar()) / node[2].scalar());
    require(std::abs(count) <= static_cast<double>(limits::vectors), "a Range of this length");
    Value steps = list_of(counting(0, static_cast<std::int64_t>(count)));
    steps.type = node[0].type;
    return node.algebra.apply("add", {node.algebra.apply("multiply", {steps, node[2]}), node[0]});
}

Value reshape_node(const OnnxNode& node) {
    Shape shape = node[1].integers();
    for (std::size_t axis = 0; axis < shape.size() && node.integer("allowzero", 0) == 0; ++axis) {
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
    Shape shape = node[0].shape;
    const Shape axes = node.list(1, "axes");
    for (const std::int64_t axis : axes) {
        require(std::exchange(shape[axis_of(axis, shape)], -1) == 1,
                "squeezing an axis that is not 1");
    }
    std::erase(shape, axes.empty() ? 1 : -1);
    return node.algebra.reshape(node[0], shape);
}

Value unsqueeze_node(const OnnxNode& node) {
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
        result = node.algebra.slice(result, axis, clamped(starts[index], size, -back, size - back),
                                    clamped(ends.at(index), size, -back, size - back), step);
    }
    return result;
}

Shape from_the_start(Shape indices, std::int64_t size) {
    for (std::int64_t& index : indices) {
        index = index < -size ? size : (index < 0 ? index + size : index);
    }
    return indices;
}

Value gather_node(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const std::size_t axis = axis_of(node.integer("axis", 0), node[0].shape);
    Shape shape = node[0].shape;
    shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis)),
                 node[1].shape.begin(), node[1].shape.end());
    if (node[1].constant) {
        return algebra.reshape(
            algebra.select(node[0], axis, from_the_start(node[1].integers(), node[0].shape[axis])),
            shape);
    }
    require(node[0].constant && axis == 0,
            "a Gather by the input's values from anything but the rows of a stored table");
    const ParameterId table =
        algebra.shared_parameter_of(algebra.reshape(node[0], {node[0].shape[0], -1}));
    return algebra.reshape(
        algebra.value_of(add_embedding(node.builder(), node[1].tensor, table), node[0].type),
        shape);
}

Value gather_elements(const OnnxNode& node) {
    const std::size_t axis = axis_of(node.integer("axis", 0), node[0].shape);
    const Shape strides = row_major_strides(node[0].shape);
    const Shape own = row_major_strides(node[1].shape);
    Shape places = from_the_start(node[1].integers(), node[0].shape[axis]);
    for (std::size_t index = 0; index < places.size(); ++index) {
        places[index] = std::min(places[index], node[0].size()) * strides[axis];
        for (std::size_t other = 0; other < own.size(); ++other) {
            places[index] += other == axis ? 0
                                           : static_cast<std::int64_t>(index) / own[other] %
                                                 node[1].shape[other] * strides.at(other);
        }
    }
    return node.algebra.reshape(node.algebra.select(node.algebra.reshape(node[0], {-1}), 0, places),
                                node[1].shape);
}

/// The first input as rows, and the rows that the second one's tuples name.
std::pair<Value, Shape> indexed_rows(const OnnxNode& node) {
    const auto depth = static_cast<std::size_t>(node[1].shape.at(node[1].shape.size() - 1));
    require(node.integer("batch_dims", 0) == 0 && depth > 0 && depth <= node[0].shape.size(),
            node.type + " with batch_dims or these shapes");
    const Shape outer(node[0].shape.begin(),
                      node[0].shape.begin() + static_cast<std::ptrdiff_t>(depth));
    const Shape indices = node[1].integers();
    Shape rows(indices.size() / depth, 0);
    for (std::size_t index = 0; index < indices.size(); ++index) {
        const std::int64_t extent = outer[index % depth];
        rows[index / depth] = rows[index / depth] * extent +
                              std::min(from_the_start({indices[index]}, extent)[0], extent);
    }
    return {node.algebra.reshape(node[0], {element_count(outer), -1}), rows};
}

Value gather_nd(const OnnxNode& node) {
    const auto [table, rows] = indexed_rows(node);
    Shape shape(node[1].shape.begin(), node[1].shape.end() - 1);
    shape.insert(shape.end(), node[0].shape.begin() + node[1].shape.back(), node[0].shape.end());
    return node.algebra.reshape(node.algebra.select(table, 0, rows), shape);
}

Value scatter_nd(const OnnxNode& node) {
    require(node.text("reduction", "none") == "none", "ScatterND with a reduction");
    Algebra& algebra = node.algebra;
    const auto [table, rows] = indexed_rows(node);
    Shape sources = counting(0, table.shape[0]);
    std::int64_t next = table.shape[0];
    for (const std::int64_t row : rows) {
        sources.at(static_cast<std::size_t>(row)) = next++;
    }
    const Value updates = algebra.reshape(node[2], {next - table.shape[0], table.shape[1]});
    return algebra.reshape(algebra.select(algebra.concat({table, updates}, 0), 0, sources),
                           node[0].shape);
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
    const std::string mode = node.text("mode", "constant");
    Value result = node[0];
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::size_t axis = axis_of(axes[index], result.shape);
        Shape sources =
            counting(-pads.at(index), result.shape[axis] + pads.at(axes.size() + index));
        std::transform(sources.begin(), sources.end(), sources.begin(), [&](std::int64_t at) {
            return padded_source(at, result.shape[axis], mode);
        });
        result = node.algebra.select(result, axis, sources,
                                     node.has(2) ? node[2].scalar() : node.number("value", 0));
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

double resize_source(const std::string& mode, double at, double scale, double from, double to) {
    if (mode == "align_corners") {
        return to > 1 ? at * (from - 1) / (to - 1) : 0;
    }
    require(mode == "asymmetric" || mode == "half_pixel" || mode == "pytorch_half_pixel" ||
                mode == "tf_half_pixel_for_nn",
            "Resize with " + in_quotes(mode));
    if (mode == "asymmetric" || (mode == "pytorch_half_pixel" && to == 1)) {
        return at / scale;
    }
    return (at + 0.5) / scale - (mode == "tf_half_pixel_for_nn" ? 0 : 0.5);
}

Value resize_axis(const OnnxNode& node, const Value& x, std::size_t axis, double scale,
                  std::int64_t size) {
    Algebra& algebra = node.algebra;
    const bool is_linear = node.text("mode", "nearest") == "linear";
    const std::string rounding =
        is_linear ? "floor" : node.text("nearest_mode", "round_prefer_floor");
    const auto from = static_cast<double>(x.shape[axis]);
    Shape lower = counting(0, size);
    Shape upper;
    Numbers shares;
    for (std::int64_t& at : lower) {
        const double source = std::clamp(
            resize_source(node.text("coordinate_transformation_mode", "half_pixel"),
                          static_cast<double>(at), scale, from, static_cast<double>(size)),
            0.0, from - 1);
        const double nudged =
            source +
            (rounding == "round_prefer_floor" ? -0.5 : (rounding == "round_prefer_ceil" ? 0.5 : 0));
        at = std::llround(rounding == "floor" || rounding == "round_prefer_ceil"
                              ? std::floor(nudged + 1e-9)
                              : std::ceil(nudged - 1e-9));
        upper.push_back(std::min(at + 1, x.shape[axis] - 1));
        shares.push_back(source - static_cast<double>(at));
    }
    Value low = algebra.select(x, axis, lower);
    if (!is_linear || (size == x.shape[axis] && scale == 1)) {
        return low;
    }
    Shape along(x.shape.size() - axis, 1);
    along[0] = size;
    const Value rise = algebra.apply("subtract", {algebra.select(x, axis, upper), low});
    return algebra.apply("add",
                         {low, algebra.apply("multiply", {rise, constant_of(along, shares)})});
}

Value resize_node(const OnnxNode& node) {
    require(node.text("mode", "nearest") != "cubic" && node.integer("antialias", 0) == 0 &&
                node.text("keep_aspect_ratio_policy", "stretch") == "stretch",
            "a Resize that is cubic, anti-aliased or keeps its aspect ratio");
    const Shape axes = node.integers("axes", counting(0, node[0].rank()));
    const bool has_sizes = node.has(3) && node[3].size() > 0;
    const Numbers given = node[has_sizes ? 3 : 2].numbers();
    Value result = node[0];
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::size_t axis = axis_of(axes[index], result.shape);
        const auto from = static_cast<double>(result.shape[axis]);
        const double size =
            has_sizes ? given.at(index) : std::floor(static_cast<float>(from * given.at(index)));
        require(from >= 1 && size >= 1 && size <= static_cast<double>(limits::vectors),
                "a Resize to this size");
        result = resize_axis(node, result, axis, has_sizes ? size / from : given[index],
                             std::llround(size));
    }
    return result;
}

Value shuffle_blocks(const OnnxNode& node) {
    Algebra& algebra = node.algebra;
    const Shape& x = node[0].shape;
    const std::int64_t block = node.integer("blocksize", 0);
    require(x.size() == 4 && block > 0 && block <= limits::vectors,
            node.type + " with this shape or block size");
    if (node.type == "SpaceToDepth") {
        return algebra.reshape(
            algebra.transpose(
                algebra.reshape(node[0], {x[0], x[1], x[2] / block, block, x[3] / block, block}),
                {0, 3, 5, 1, 2, 4}),
            {x[0], -1, x[2] / block, x[3] / block});
    }
    const bool is_depth_first = node.text("mode", "DCR") == "DCR";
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
        {"Gather", gather_node},
        {"GatherElements", gather_elements},
        {"GatherND", gather_nd},
        {"ScatterND", scatter_nd},
        {"Pad", pad_node},
        {"Tile", tile_node},
        {"Resize", resize_node},
        {"Trilu", triangle_node},
        {"DepthToSpace", shuffle_blocks},
        {"SpaceToDepth", shuffle_blocks}};
    for (const auto& [type, convert] : table) {
        converters[type] = single(convert);
    }
    converters["Split"] = split_node;
}

}  // namespace crosstile::onnx_import
