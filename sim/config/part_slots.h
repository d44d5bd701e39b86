#pragma once

#include "sim/config/config.h"

namespace crosstile {

/// A place in the machine that a part can fill.
struct PartSlot {
    const char* key;
    const char* kind;
    const char* figures;  ///< As "figure=key figure=key", in the order in which they are set.
    Variables (*variables)(const Config& config);
    const char* description;
    /// For a digital tile: its kind, and those of its keys that are variables of the laws.
    const char* tile_kind = nullptr;
    const char* own_variables = "";
};

const std::vector<PartSlot>& part_slots();

/// The slot's `figures`, each with the key that it sets.
std::vector<std::pair<std::string, std::string>> keys_by_figure(const PartSlot& slot);

}  // namespace crosstile
