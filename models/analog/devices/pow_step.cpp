#include <algorithm>
#include <cmath>

#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// The step is a power of the distance to the bound.
class PowStep : public DeviceModel {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        DeviceModel::add_keys(keys, device);
        keys.add("pow_gamma", device.pow_gamma)
            .range(0, 100)
            .doc(
                "The step is in proportion to the distance from the bound, to this power. Unit: "
                "exponent.");
        keys.add("pow_gamma_dtod", device.pow_gamma_dtod)
            .doc(
                "Standard deviation of `pow_gamma` from device to device. Unit: share of "
                "`pow_gamma`.");
    }
    void draw(const DeviceParameters& device, const float* normals, Cell& cell) const override {
        cell.slope[0] = cell.slope[1] =
            static_cast<float>(device.pow_gamma * std::abs(1 + device.pow_gamma_dtod * normals[0]));
    }
    [[nodiscard]] float response(const DeviceParameters& /*device*/, const Cell& cell,
                                 int down) const override {
        const double distance = down == 1 ? cell.position() : 1 - cell.position();
        return std::pow(static_cast<float>(std::max(distance, 0.0)), cell.slope[down]);
    }
    [[nodiscard]] double granularity(const DeviceParameters& device) const override {
        return device.dw_min * std::pow(0.5, device.pow_gamma);
    }
};

}  // namespace

void add_pow_step(Kinds<DeviceModel>& kinds) { kinds.add<PowStep>("pow_step"); }

}  // namespace crosstile
