#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// Soft bounds, read against a reference device.
class SoftBoundsReference : public DeviceModel {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        DeviceModel::add_keys(keys, device);
        keys.add("reference_mean", device.reference_mean)
            .range(-1e9, 1e9)
            .doc("Mean of the reference that reads subtract from each device. Unit: weight.");
        keys.add("reference_std", device.reference_std)
            .doc("Standard deviation of the reference from device to device. Unit: weight.");
        keys.add("subtract_symmetry_point", device.subtract_symmetry_point)
            .doc("Whether each device's symmetry point is added to its reference.");
    }
    [[nodiscard]] std::string defaults() const override { return "mult_noise=false"; }
    void draw(const DeviceParameters& device, const float* normals, Cell& cell) const override {
        cell.slope[0] = 1 / cell.bound[0];
        cell.slope[1] = 1 / cell.bound[1];
        cell.reference =
            static_cast<float>(device.reference_mean + device.reference_std * normals[2]);
        const float pull = cell.step[0] / cell.bound[0] + cell.step[1] / cell.bound[1];
        if (device.subtract_symmetry_point && pull > 0) {
            cell.reference += (cell.step[0] + cell.step[1]) / pull;
        }
    }
    [[nodiscard]] bool is_linear() const override { return true; }
    [[nodiscard]] bool has_reference() const override { return true; }
};

}  // namespace

void add_soft_bounds_reference(Kinds<DeviceModel>& kinds) {
    kinds.add<SoftBoundsReference>("soft_bounds_reference");
}

}  // namespace crosstile
