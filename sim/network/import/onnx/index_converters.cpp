#include <fmt/format.h>

#include <algorithm>

#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/embedding.h"

// Operators that pick or place elements by a tensor of indices.

namespace crosstile::onnx_import {
namespace {

Shape from_the_start(Shape indices, std::int64_t size) {
    for (std::int64_t& index : indices) {
        if (index < -size || index >= size) {
            throw ShapeError(fmt::format("the index {} is outside an axis of {}", index, size));
        }
        index += index < 0 ? size : 0;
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
    require(node[0].constant != nullptr,
            "a Gather by the input's values from anything but a stored table");
    const auto before = static_cast<std::int64_t>(axis);
    Shape order = counting(0, node[0].rank());
    std::rotate(order.begin(), order.begin() + before, order.begin() + before + 1);
    const Value table = algebra.transpose(node[0], order);
    const TensorId rows =
        add_embedding(node.builder(), node[1].tensor,
                      algebra.shared_parameter_of(algebra.reshape(table, {table.shape[0], -1})),
                      NegativeIndices::count_from_the_end);
    Value result = algebra.value_of(rows, table.type);
    if (axis > 0) {
        const std::int64_t outer = element_count(Shape(shape.begin(), shape.begin() + before));
        result = algebra.transpose(algebra.reshape(result, {node[1].size(), outer, -1}), {1, 0, 2});
    }
    return algebra.reshape(result, shape);
}

Value gather_elements(const OnnxNode& node) {
    const std::size_t axis = axis_of(node.integer("axis", 0), node[0].shape);
    const Shape strides = row_major_strides(node[0].shape);
    const Shape own = row_major_strides(node[1].shape);
    Shape places = from_the_start(node[1].integers(), node[0].shape[axis]);
    for (std::size_t index = 0; index < places.size(); ++index) {
        places[index] *= strides[axis];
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
    node.require_value("batch_dims", 0);
    require(depth > 0 && depth <= node[0].shape.size(), node.type + " with these shapes");
    const Shape outer(node[0].shape.begin(),
                      node[0].shape.begin() + static_cast<std::ptrdiff_t>(depth));
    const Shape indices = node[1].integers();
    Shape rows(indices.size() / depth, 0);
    for (std::size_t index = 0; index < indices.size(); ++index) {
        const std::int64_t extent = outer[index % depth];
        rows[index / depth] =
            rows[index / depth] * extent + from_the_start({indices[index]}, extent)[0];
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
    static_cast<void>(node.choice("reduction", {"none"}));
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

}  // namespace

void add_index_converters(Converters& converters) {
    converters.insert({{"Gather", single(gather_node)},
                       {"GatherElements", single(gather_elements)},
                       {"GatherND", single(gather_nd)},
                       {"ScatterND", single(scatter_nd)}});
}

}  // namespace crosstile::onnx_import
