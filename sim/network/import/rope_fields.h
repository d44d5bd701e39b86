#pragma once

#include "sim/network/import/fields.h"
#include "sim/network/ops/positions.h"

namespace crosstile {

/// Reads a map such as a Hugging Face config's `rope_scaling`, which messages call `name`. `base`
/// and `original_context` stand in for fields that it lacks.
Rope read_rope(const Yaml& map, const std::string& name, double base,
               std::optional<double> original_context);

}  // namespace crosstile
