#pragma once

#include "sim/network/import/onnx/value.h"
#include "sim/network/ops/narrowing.h"

namespace crosstile::onnx_import {

/// Throws ShapeError for a type that is not modelled, such as strings.
NumberFormat format_of(std::int32_t type);

/// As ONNX's Cast. Only floating-point types of up to 8 bits can saturate.
Value cast_to(Algebra& algebra, const Value& x, std::int32_t type, bool saturates = true);

/// The result of arithmetic, wrapped around if its type is an integer of up to 16 bits.
Value wrapped_to_its_type(Algebra& algebra, const Value& x);

}  // namespace crosstile::onnx_import
