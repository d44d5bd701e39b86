#pragma once

#include "sim/network/ops/rearrange.h"

namespace crosstile {

/// Where the heads of attention are stored in some tensor.
struct HeadGrid {
    struct Axis {
        std::int64_t count = 1;
        std::int64_t stride = 0;  ///< Not negative.
    };

    std::int64_t first = 0;
    Axis sequences;
    Axis positions;
    Axis heads;
    Axis features;

    [[nodiscard]] std::int64_t offset(std::int64_t sequence, std::int64_t position,
                                      std::int64_t head, std::int64_t feature) const {
        return first + sequence * sequences.stride + position * positions.stride +
               head * heads.stride + feature * features.stride;
    }
};

/// Gathers the heads as [sequences, positions, heads x features], in one trip through the buffers.
TensorId add_regroup(GraphBuilder& builder, TensorId input, const HeadGrid& grid);

}  // namespace crosstile
