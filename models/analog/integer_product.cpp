#include "models/analog/integer_product.h"

#include <algorithm>
#include <cmath>

#include "models/analog/product.h"

namespace crosstile {
namespace {

/// The least power of two whose multiples of `bits` bits reach `peak`.
double integer_step(float peak, std::int64_t bits) {
    int exponent = 0;
    const double fraction = std::frexp(peak / (std::exp2(bits - 1) - 1), &exponent);
    return std::ldexp(1.0, fraction == 0.5 ? exponent - 1 : exponent);
}

float on_integer_step(float value, double step) {
    return static_cast<float>(std::nearbyint(value / step) * step);
}

}  // namespace

IntegerProduct::IntegerProduct(WeightMatrix weights, const OperandWidths& widths)
    : rounded_(std::move(weights)), input_bits_(widths.input_bits) {
    std::vector<float> peaks(static_cast<std::size_t>(rounded_.shape().used_columns()), 0.0F);
    rounded_.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        float& peak = peaks[static_cast<std::size_t>(output)];
        peak = std::max(peak, std::abs(rounded_[input][column]));
    });
    std::vector<double> steps(peaks.size());
    std::ranges::transform(peaks, steps.begin(),
                           [&](float peak) { return integer_step(peak, widths.weight_bits); });
    rounded_.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        float& weight = rounded_[input][column];
        weight = on_integer_step(weight, steps[static_cast<std::size_t>(output)]);
    });
}

void IntegerProduct::round(const float* from, float* to, std::int64_t groups, std::int64_t length,
                           std::int64_t bits) {
    for (std::int64_t first = 0; first < groups * length; first += length) {
        const double step = integer_step(peak_of(from + first, length), bits);
        std::transform(from + first, from + first + length, to + first,
                       [step](float value) { return on_integer_step(value, step); });
    }
}

void IntegerProduct::multiply(ReadDirection direction, Vectors<const float> x, Vectors<float> y,
                              std::int64_t count) const {
    const BlockShape& shape = rounded_.shape();
    const bool is_forward = direction == ReadDirection::forward;
    const std::int64_t length = is_forward ? shape.rows : shape.columns;
    const std::int64_t results = is_forward ? shape.used_columns() : shape.used_rows();
    Floats inputs(static_cast<std::size_t>(count * room_for(shape.groups * length)), 0.0F);
    Floats outputs(static_cast<std::size_t>(count * room_for(results)));
    const Vectors<float> in{inputs.data(), room_for(shape.groups * length)};
    const Vectors<float> out{outputs.data(), room_for(results)};
    for (std::int64_t vector = 0; vector < count; ++vector) {
        round(x[vector], in[vector], shape.groups, length, input_bits_);
    }
    crosstile::multiply(rounded_, direction, {in.data, in.stride}, out, count);
    for (std::int64_t vector = 0; vector < count; ++vector) {
        std::copy_n(out[vector], results, y[vector]);
    }
}

}  // namespace crosstile
