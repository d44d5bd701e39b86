#include "models/analog/pcm.h"

#include "models/analog/device.h"

namespace crosstile {

WeightMatrix pcm_weights(const WeightMatrix& targets, const DeviceParameters& device,
                         std::optional<double> seconds, RandomKey key) {
    return model_of(DeviceParameters{.kind = DeviceKind::pcm}).aged(device, targets, seconds, key);
}

}  // namespace crosstile
