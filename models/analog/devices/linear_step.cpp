#include <cmath>

#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// The step falls in a straight line as the weight nears a bound.
class LinearStep : public DeviceModel {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        DeviceModel::add_keys(keys, device);
        add_gamma_keys(keys, device);
        keys.add("gamma_up_dtod", device.gamma_up_dtod)
            .doc(
                "Standard deviation of `gamma_up` from device to device. Unit: that of "
                "`gamma_up`.");
        keys.add("gamma_down_dtod", device.gamma_down_dtod)
            .doc(
                "Standard deviation of `gamma_down` from device to device. Unit: that of "
                "`gamma_down`.");
        keys.add("mean_bound_reference", device.mean_bound_reference)
            .doc(
                "Whether `gamma_up` and `gamma_down` refer to the mean bounds, and not to each "
                "device's own.");
    }
    void draw(const DeviceParameters& device, const float* normals, Cell& cell) const override {
        for (int down = 0; down < 2; ++down) {
            const double gamma = down == 1 ? device.gamma_down + device.gamma_down_dtod * normals[1]
                                           : device.gamma_up + device.gamma_up_dtod * normals[0];
            const double mean_bound = down == 1 ? device.w_min : device.w_max;
            cell.slope[down] = static_cast<float>(
                std::abs(gamma) / (device.mean_bound_reference ? mean_bound : cell.bound[down]));
        }
    }
    [[nodiscard]] bool is_linear() const override { return true; }
};

}  // namespace

void add_linear_step(Kinds<DeviceModel>& kinds) { kinds.add<LinearStep>("linear_step"); }

}  // namespace crosstile
