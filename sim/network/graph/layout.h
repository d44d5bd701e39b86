#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "sim/network/graph/tensor_type.h"

namespace crosstile {

/// Operands that do not fit an operator. The importer adds the file, line and layer.
class ShapeError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// "[3, 224, 224]".
std::string shape_text(const Shape& shape);

/// Throws ShapeError unless every extent is positive and the whole is within the limits.
void check_shape(const Shape& shape);

/// An axis counted from the end if negative. Throws ShapeError if there is none such.
std::size_t axis_of(std::int64_t axis, const Shape& shape);

Shape row_major_strides(const Shape& shape);
/// How far apart neighbours along each axis are stored.
Shape storage_strides(const TensorType& type);

/// Where vector number `vector` of `type` starts, in something with `strides` along those axes.
std::int64_t offset_of_vector(const TensorType& type, std::int64_t vector, const Shape& strides);

/// Where the element with a row-major index is stored.
std::int64_t storage_offset(const TensorType& type, std::int64_t index);

/// NumPy's rule. Throws ShapeError if the shapes do not fit.
Shape broadcast_shape(const Shape& a, const Shape& b);
/// `strides` of `shape`, aligned with the last axes of `rank`; 0 where it is broadcast.
Shape broadcast_strides(const Shape& shape, const Shape& strides, std::size_t rank);

}  // namespace crosstile
