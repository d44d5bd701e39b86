#include "sim/network/graph/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/io/limits.h"

namespace crosstile {

std::string shape_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

void check_shape(const Shape& shape) {
    double elements = 1.0;
    for (const std::int64_t extent : shape) {
        if (extent < 1) {
            throw ShapeError(fmt::format("the shape {} is empty", shape_text(shape)));
        }
        elements *= static_cast<double>(extent);
    }
    if (shape.size() > limits::rank || elements > static_cast<double>(limits::elements)) {
        throw ShapeError(fmt::format("the shape {} is past the limit of {} axes and {} elements",
                                     shape_text(shape), limits::rank, limits::elements));
    }
}

std::size_t axis_of(std::int64_t axis, const Shape& shape) {
    const auto rank = static_cast<std::int64_t>(shape.size());
    if (axis < -rank || axis >= rank) {
        throw ShapeError(fmt::format("the shape {} has no axis {}", shape_text(shape), axis));
    }
    return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

Shape row_major_strides(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis > 1; --axis) {
        strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
    }
    return strides;
}

Shape storage_strides(const TensorType& type) {
    Shape strides(type.shape.size(), 1);
    std::int64_t stride = type.width();
    for (std::size_t axis = strides.size(); axis-- > 0;) {
        if (axis != type.vector_axis) {
            strides[axis] = stride;
            stride *= type.shape[axis];
        }
    }
    return strides;
}

std::int64_t offset_of_vector(const TensorType& type, std::int64_t vector, const Shape& strides) {
    std::int64_t offset = 0;
    for (std::size_t axis = type.shape.size(); axis-- > 0 && vector > 0;) {
        if (axis != type.vector_axis) {
            offset += vector % type.shape[axis] * strides[axis];
            vector /= type.shape[axis];
        }
    }
    return offset;
}

std::int64_t storage_offset(const TensorType& type, std::int64_t index) {
    std::int64_t inner = 1;
    for (std::size_t axis = type.vector_axis + 1; axis < type.shape.size(); ++axis) {
        inner *= type.shape[axis];
    }
    const std::int64_t width = type.width();
    return (index / (inner * width) * inner + index % inner) * width + index / inner % width;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
    Shape shape = a.size() >= b.size() ? a : b;
    const Shape& shorter = a.size() >= b.size() ? b : a;
    for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
        std::int64_t& extent = shape[shape.size() - shorter.size() + axis];
        if (extent != shorter[axis] && extent != 1 && shorter[axis] != 1) {
            throw ShapeError(
                fmt::format("the shapes {} and {} do not fit", shape_text(a), shape_text(b)));
        }
        extent = extent == 1 ? shorter[axis] : extent;
    }
    return shape;
}

Shape broadcast_strides(const Shape& shape, const Shape& strides, std::size_t rank) {
    Shape aligned(rank, 0);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        aligned[rank - shape.size() + axis] = shape[axis] == 1 ? 0 : strides[axis];
    }
    return aligned;
}

}  // namespace crosstile
