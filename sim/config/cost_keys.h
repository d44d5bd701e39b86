#pragma once

#include "sim/config/key.h"

// What the tables of the tile's keys and of the rest of the hardware share.

namespace crosstile {

inline constexpr const char* puma = "PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm";

inline Key& add_time(KeyTable& table, const std::string& name, double& field, double lowest = 0.0) {
    return table.add(name, field, Dimension::time).range(lowest, 1);
}

inline Key& add_cost(KeyTable& table, const std::string& name, double& field, Dimension dimension) {
    return table.add(name, field, dimension).range(0, dimension == Dimension::power ? 1e3 : 1);
}

void add_tile_keys(KeyTable& table, Config& config);
void add_power_keys(KeyTable& table, Config& config);

}  // namespace crosstile
