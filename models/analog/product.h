#pragma once

#include "models/analog/instruction_set.h"
#include "models/analog/weight_matrix.h"

namespace crosstile {

/// The floats that a vector of `count` needs in `multiply`, which reads and writes past its end.
constexpr std::int64_t room_for(std::int64_t count) { return padded(count) + simd_width; }

/// y = W x for `count` vectors, or the transposed product. Each result is summed in one fixed
/// order, so it does not depend on `count`. Both sides have room_for() their length, and what lies
/// past the end of x must be finite.
void multiply(const WeightMatrix& weights, ReadDirection direction, Vectors<const float> x,
              Vectors<float> y, std::int64_t count, InstructionSet set = best_instruction_set());

/// to += factor * from.
void add_multiple(float factor, const float* from, float* to, std::int64_t count);
/// The largest magnitude.
float peak_of(const float* values, std::int64_t count);
bool are_finite(const float* values, std::int64_t count);

}  // namespace crosstile
