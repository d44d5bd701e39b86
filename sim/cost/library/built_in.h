#pragma once

#include "sim/cost/library/part.h"

namespace crosstile {

/// A figure of configs/library/built_in.yaml, by a label such as "adc.built_in.energy".
const Figure& built_in_figure(const std::string& label);

/// Its law at `point`, unscaled and in SI base units. `keys` replace all of its terms and are in
/// SI base units too, so a law with terms must be linear in them.
double built_in_value(const std::string& label, Variables point, const Variables& keys = {});

}  // namespace crosstile
