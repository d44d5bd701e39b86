#pragma once

#include <cstdint>
#include <vector>

namespace crosstile {

struct StagedLayer {
    double time = 0;  ///< On one copy.
    std::int64_t blocks = 1;
    std::int64_t most_copies = 1;
    std::int64_t copies = 1;
    bool starts_stage = false;
};

/// Cuts the layers into stages of at most `tiles` tiles, and sets their copies, for the least sum
/// of the stages' times. A stage takes as long as its slowest layer, plus `overhead` times the sum
/// of all layers' times. A layer that exceeds the tiles is a stage of its own.
void plan_stages(std::vector<StagedLayer>& layers, std::int64_t tiles, double overhead);

}  // namespace crosstile
