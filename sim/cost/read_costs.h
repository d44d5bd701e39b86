#pragma once

#include <set>

#include "models/base/machine_spec.h"
#include "sim/config/config.h"

namespace crosstile {

/// One kind of read's unit costs, by the keys, the parts or the built-in laws.
struct PricedRead {
    ReadCosts costs;
    SquareMetres adc_area;  ///< Of one converter that resolves it.
    std::set<std::string> warnings;
};

PricedRead price_read(const Config& config, const ReadParameters& read, ReadDirection direction);

}  // namespace crosstile
