#include "sim/cost/endurance.h"

#include <algorithm>
#include <map>

namespace crosstile {

std::vector<Wear> worst_wear(const std::vector<MatrixWear>& matrices, const Hardware& keys) {
    std::vector<Wear> worst{
        {.array = "weights", .endurance = keys.endurance},
        {.array = "fast", .endurance = keys.fast_endurance.value_or(keys.endurance)}};
    const auto consider = [](Wear& wear, const MatrixWear& matrix, double pulses) {
        if (pulses > wear.pulses_per_device) {
            wear.pulses_per_device = pulses;
            wear.layer = matrix.layer;
        }
    };
    std::map<std::int64_t, double> programmings;  // by tile, since stages take turns on the tiles
    for (const MatrixWear& matrix : matrices) {
        double written = 0;
        for (std::size_t index = 0; matrix.programmings > 0 && index < matrix.tiles.size();
             ++index) {
            written = std::max(written, programmings[matrix.tiles[index]] += matrix.programmings);
        }
        consider(worst[0], matrix, matrix.weight_pulses + written);
        consider(worst[1], matrix, matrix.fast_pulses);
    }
    std::erase_if(worst, [](const Wear& wear) { return wear.pulses_per_device == 0; });
    return worst;
}

}  // namespace crosstile
