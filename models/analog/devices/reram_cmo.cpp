#include "models/analog/built_in.h"
#include "models/analog/inference_device.h"

namespace crosstile {
namespace {

/// aihwkit's fit to conductive-metal-oxide/HfOx ReRAM, with one device for each weight.
class CmoReram : public InferenceDevice {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        InferenceDevice::add_keys(keys, device);
        add_drift_keys(keys, device);
        keys.add("acceptance_range", device.acceptance_range)
            .range(narrow, wide)
            .doc("How near its target programming leaves a device: 0.2 or 2. Unit: percent.");
    }
    void check(const DeviceParameters& device) const override {
        if (device.acceptance_range != narrow && device.acceptance_range != wide) {
            throw KeyError("acceptance_range", "expected 0.2 or 2, for which the model has fits");
        }
    }
    [[nodiscard]] DeviceFigures usual(const DeviceParameters& /*device*/) const override {
        return {.g_max = 88.2e-6,
                .g_min = 9e-6,
                .t_read = 1e-6,
                .is_paired = false,
                .devices_per_weight = 1};
    }

    // The fits are in µS.
    void conduct(const DeviceParameters& device, const DeviceFigures& figures,
                 std::optional<double> seconds, const CellLine& line) const override {
        const double g_max = figures.g_max * 1e6;
        const bool is_narrow = device.acceptance_range == narrow;
        const double offset = programming_scale(device) * (is_narrow ? 0.00081107 : 0.0112185391);
        const double slope = programming_scale(device) * (is_narrow ? 0.00106879 : 0.01129027418);
        const double age = seconds.value_or(0);
        const double log_age = std::log(std::max(age, 1.0));  // the fit would run backwards
        const double shift = -0.08900206 * log_age * device.drift_scale;
        const double relaxation = (0.41183342 + 0.04201137 * log_age) * device.drift_scale;
        const double octaves = std::log((age + figures.t_read) / (2 * figures.t_read));
        const double reading =
            0.0277316483 * device.read_noise_scale * std::sqrt(std::max(octaves, 0.0));
        for (std::int64_t cell = 0; cell < line.count; ++cell) {
            double held = line.targets[cell] * g_max;
            held += (offset + slope * held) * line.lasting[2 * cell];
            if (age > 0) {
                held += shift + relaxation * line.lasting[2 * cell + 1];
                held += held > 0 ? reading * std::log10(held) * line.fresh[cell] : 0.0;
                held = std::clamp(held, figures.g_min * 1e6, g_max);
            }
            line.conductances[cell] = static_cast<float>(std::max(held, 0.0) / g_max);
        }
    }

private:
    static constexpr double narrow = 0.2;
    static constexpr double wide = 2;
};

}  // namespace

void add_reram_cmo(Kinds<DeviceModel>& kinds) { kinds.add<CmoReram>("reram_cmo"); }

}  // namespace crosstile
