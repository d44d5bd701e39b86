#pragma once

#include "models/analog/parameters.h"

// The element-wise steps of a read.

namespace crosstile {

/// The distance between two codes, or 0 for no rounding.
inline float step_of(double res, double bound) {
    return res <= 0 ? 0.0F : static_cast<float>(2 * bound * (res > 1 ? 1 / res : res));
}

/// To the nearest multiple of `step`, ties to even; or, with `dither` in [0, 1), without bias.
void round_to_steps(float* values, std::int64_t count, float step, const float* dither);

struct Excess {
    std::int32_t above = 0;
    std::int32_t below = 0;
};

/// Clips to plus and minus `bound`, and counts the values that were strictly beyond.
Excess clip_to_bound(float* values, std::int64_t count, float bound);

/// divide_into, round_to_steps without dither, and clip_to_bound in one pass. `to` has room for a
/// whole number of vectors, and gets zeros after `count`.
void convert_inputs(const float* from, std::int64_t count, float divisor, float step, float bound,
                    float* to);
/// Adds `deviation` times `normals`, and then does the same to `values` in place, without dividing.
/// Both have room for a whole number of vectors.
Excess convert_outputs(float* values, std::int64_t count, const float* normals, float deviation,
                       float step, float bound);

/// Clips to ± `range`, and divides by it.
void fit_into_range(const float* from, float range, float* to, std::int64_t count);
void divide_into(const float* from, float divisor, float* to, std::int64_t count);
void multiply_into(const float* from, float factor, float* to, std::int64_t count);

/// The sum of weights times |x|, or times x squared.
float weighted_drive(const float* x, const float* weights, std::int64_t count, bool is_squared);
/// Adds |values| to `sums`, and returns their total.
float add_magnitudes(const float* values, float* sums, std::int64_t count);

}  // namespace crosstile
