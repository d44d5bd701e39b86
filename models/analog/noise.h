#pragma once

#include "models/analog/parameters.h"
#include "models/analog/random.h"

namespace crosstile {

/// `count` standard normal numbers. The first of them do not depend on `count`.
void fill_normal(RandomKey key, float* values, std::int64_t count);
/// `each` of them for every key in turn, which is quicker than short calls. `each` must be
/// in_normal_blocks().
void fill_normals(const RandomKey* keys, std::int64_t key_count, std::int64_t each, float* values);
/// No number of fill_normal's is larger: its radius comes from a uniform number of 31 bits.
inline constexpr double largest_normal = 6.7;
/// The next count that fill_normal makes without a copy.
constexpr std::int64_t in_normal_blocks(std::int64_t count) { return (count + 31) / 32 * 32; }
/// `count` numbers in [0, 1).
void fill_uniform(RandomKey key, float* values, std::int64_t count);

/// Adds noise of standard deviation `deviation`. Poisson noise is shot noise: a value becomes a
/// whole number of quanta of `deviation` squared, so it has that deviation where the value is 1.
/// `scratch` holds `count` floats.
void add_noise(NoiseShape shape, RandomKey key, float deviation, float* values, std::int64_t count,
               float* scratch);

}  // namespace crosstile
