#include "sim/network/import/onnx/element_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace crosstile::onnx_import {
namespace {

NumberFormat signed_format(int bits) {
    return {.lowest = -std::ldexp(1.0, bits - 1), .highest = std::ldexp(1.0, bits - 1) - 1};
}

NumberFormat unsigned_format(int bits) { return {.highest = std::ldexp(1.0, bits) - 1}; }

NumberFormat float_format(int fraction_bits, int lowest_exponent, double highest) {
    return {-highest, highest, fraction_bits, lowest_exponent};
}

bool is_short_integer(const NumberFormat& format) {
    return format.fraction_bits == 0 && format.highest < 0x1p16;
}

bool holds_all_of(const NumberFormat& to, const NumberFormat& from) {
    if (to.fraction_bits == 0) {
        return from.fraction_bits == 0 && to.lowest <= from.lowest && to.highest >= from.highest;
    }
    return from.fraction_bits == 0
               ? from.highest <= std::ldexp(2.0, to.fraction_bits) && from.highest <= to.highest
               : to.fraction_bits >= from.fraction_bits && to.highest >= from.highest;
}

const std::map<std::int32_t, NumberFormat>& number_formats() {
    static const std::map<std::int32_t, NumberFormat> formats{
        {float_type, float_format(23, -126, FLT_MAX)},
        {uint8_type, unsigned_format(8)},
        {3, signed_format(8)},
        {4, unsigned_format(16)},
        {5, signed_format(16)},
        {int32_type, signed_format(32)},
        {int64_type, signed_format(64)},
        {bool_type, unsigned_format(1)},
        {10, float_format(10, -14, 65504)},
        {11, float_format(52, -1022, DBL_MAX)},
        {12, unsigned_format(32)},
        {13, unsigned_format(64)},
        {16, float_format(7, -126, 0x1.FEp127)},  // bfloat16
        {17, float_format(3, -6, 448)},           // E4M3FN
        {18, float_format(3, -7, 240)},           // E4M3FNUZ
        {19, float_format(2, -14, 57344)},        // E5M2
        {20, float_format(2, -15, 57344)},        // E5M2FNUZ
        {21, unsigned_format(4)},
        {22, signed_format(4)},
        {25, unsigned_format(2)},
        {26, signed_format(2)}};
    return formats;
}

Value narrowed(Algebra& algebra, const Value& x, const NumberFormat& format) {
    if (!x.constant) {
        return {x.shape, x.type, nullptr, add_narrowing(algebra.builder, x.tensor, format)};
    }
    return derived(x.shape, x.type, {x}, [=] {
        Numbers numbers = x.numbers();
        std::transform(numbers.begin(), numbers.end(), numbers.begin(),
                       [&](double number) { return format.of(number); });
        return numbers;
    });
}

}  // namespace

NumberFormat format_of(std::int32_t type) {
    if (!number_formats().contains(type)) {
        throw ShapeError(fmt::format("the element type {} is not modelled", type));
    }
    return number_formats().at(type);
}

Value cast_to(Algebra& algebra, const Value& x, std::int32_t type, bool saturates) {
    // A graph input arrives as float32, whatever type it declares.
    const NumberFormat from = format_of(number_formats().contains(x.type) ? x.type : float_type);
    NumberFormat to = format_of(type);
    Value result = x;
    result.type = type;
    if (holds_all_of(to, from) || to.fraction_bits >= format_of(float_type).fraction_bits) {
        return result;
    }
    if (type == bool_type) {
        return algebra.activate("is_nonzero", result);
    }
    if (from.fraction_bits > 0 && to.fraction_bits == 0 && to.highest < 127) {
        throw ShapeError(
            "a cast from floating point to integers of under 8 bits is not modelled, since "
            "runtimes disagree on it");
    }
    // ONNX leaves open what a floating-point number past an integer's range becomes.
    if (!x.constant && !x.is_integer() && (type == int32_type || type == int64_type)) {
        return algebra.activate("truncate", result);
    }
    to.saturates = saturates && to.fraction_bits <= 3;
    return narrowed(algebra, result, to);
}

Value wrapped_to_its_type(Algebra& algebra, const Value& x) {
    return x.is_integer() && x.type != bool_type && is_short_integer(format_of(x.type))
               ? narrowed(algebra, x, format_of(x.type))
               : x;
}

}  // namespace crosstile::onnx_import
