#include <algorithm>
#include <cmath>

#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// The step falls exponentially towards each bound.
class ExpStep : public DeviceModel {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        DeviceModel::add_keys(keys, device);
        add_gamma_keys(keys, device);
        keys.add("A_up", device.a_up)
            .range(-1e9, 1e9)
            .doc(
                "Factor of the exponential by which the step up shrinks; see "
                "[analog.md](analog.md#a-pulsed-update). Unit: factor.");
        keys.add("A_down", device.a_down)
            .range(-1e9, 1e9)
            .doc("Factor of the exponential by which the step down shrinks. Unit: factor.");
        keys.add("a", device.a)
            .range(-1e9, 1e9)
            .doc("Slope of the exponent of `exp_step` in the weight. Unit: factor.");
        keys.add("b", device.b)
            .range(-1e9, 1e9)
            .doc("Offset of the exponent of `exp_step`. Unit: pure number.");
        keys.add("dw_min_std_add", device.dw_min_std_add)
            .doc(
                "A pulse's noise is `dw_min_std` times the sum of its step and this. Unit: "
                "weight.");
        keys.add("dw_min_std_slope", device.dw_min_std_slope)
            .doc("This times the weight's magnitude is added to `dw_min_std_add`. Unit: factor.");
    }
    [[nodiscard]] std::string defaults() const override {
        return "gamma_up=12.44625 gamma_down=12.78785";
    }
    [[nodiscard]] float response(const DeviceParameters& device, const Cell& cell,
                                 int down) const override {
        const double z = 2 * device.a * cell.weight / cell.range() + device.b;
        const double exponent =
            std::min(down == 1 ? -device.gamma_down * z : device.gamma_up * z, 60.0);
        return static_cast<float>(
            std::max(1 - (down == 1 ? device.a_down : device.a_up) * std::exp(exponent), 0.0));
    }
    [[nodiscard]] double granularity(const DeviceParameters& device) const override {
        return device.dw_min * (1 - std::max(device.up_down, 0.0)) *
               std::max(1 - device.a_down * std::exp(-device.gamma_down * device.b), 0.0);
    }
};

}  // namespace

void add_exp_step(Kinds<DeviceModel>& kinds) { kinds.add<ExpStep>("exp_step"); }

}  // namespace crosstile
