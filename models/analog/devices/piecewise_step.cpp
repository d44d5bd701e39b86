#include <algorithm>

#include "models/analog/built_in.h"

namespace crosstile {
namespace {

double interpolated(const std::vector<double>& nodes, double position) {
    const double scaled = std::clamp(position, 0.0, 1.0) * static_cast<double>(nodes.size() - 1);
    const auto left = static_cast<std::size_t>(scaled);
    const std::size_t right = std::min(left + 1, nodes.size() - 1);
    return nodes[left] + (scaled - static_cast<double>(left)) * (nodes[right] - nodes[left]);
}

/// The step follows a table, such as one that was fitted to a measured curve.
class PiecewiseStep : public DeviceModel {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        DeviceModel::add_keys(keys, device);
        keys.add("piecewise_up", device.piecewise_up)
            .doc(
                "Size of the step up at evenly spaced weights, from the lower bound to the upper. "
                "Unit: multiple of the device's step.");
        keys.add("piecewise_down", device.piecewise_down)
            .doc(
                "Size of the step down at evenly spaced weights, from the lower bound to the "
                "upper. Unit: multiple of the device's step.");
    }
    [[nodiscard]] float response(const DeviceParameters& device, const Cell& cell,
                                 int down) const override {
        return static_cast<float>(
            interpolated(down == 1 ? device.piecewise_down : device.piecewise_up, cell.position()));
    }
    [[nodiscard]] double granularity(const DeviceParameters& device) const override {
        return device.dw_min * device.piecewise_up[device.piecewise_up.size() / 2];
    }
};

}  // namespace

void add_piecewise_step(Kinds<DeviceModel>& kinds) { kinds.add<PiecewiseStep>("piecewise_step"); }

}  // namespace crosstile
