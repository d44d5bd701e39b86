#pragma once

#include <algorithm>

#include "models/analog/periphery.h"

namespace crosstile {

inline void add_threshold_key(KeyList& keys, ReadParameters& read) {
    keys.add("nm_thres", read.nm_thres)
        .range(-1e9, 1e9)
        .doc(
            "If positive, the largest scale that noise management may choose. `constant` always "
            "takes this scale. Unit: that of the layer's input.");
}

inline float up_to_threshold(const ReadParameters& read, float scale) {
    return read.nm_thres > 0 ? std::min(scale, static_cast<float>(read.nm_thres)) : scale;
}

}  // namespace crosstile
