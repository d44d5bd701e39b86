#include <array>

#include "models/analog/built_in.h"
#include "models/analog/devices/phase_change.h"

namespace crosstile {
namespace {

/// From the constant term up.
using Cubic = std::array<double, 4>;

double value_at(const Cubic& terms, double x) {
    return terms[0] + x * (terms[1] + x * (terms[2] + x * terms[3]));
}

/// A figure against the conductance's share: linear in its logarithm below a knee, and a
/// polynomial from there on.
struct KneeFit {
    double knee;
    double offset;
    double slope;
    double least;
    double most;
    Cubic above;

    [[nodiscard]] double at(double share) const {
        return share < knee
                   ? std::clamp(offset + slope * std::log(std::max(share, 1e-7)), least, most)
                   : value_at(above, share);
    }
};

/// aihwkit's fits to the HERMES chip, whose cells have one or two devices for each sign.
struct HermesFit {
    std::int64_t devices_per_sign;
    double g_max_us;
    double t_0;
    Cubic programming_us;
    KneeFit exponent_spread;
    KneeFit read_noise;
};

constexpr KneeFit mean_exponent{0.0945, -0.0182, -0.0387, 0.072, 0.13, {0.0736, -0.0126, -0.0436}};
constexpr HermesFit one_device{
    .devices_per_sign = 1,
    .g_max_us = 10.35,
    .t_0 = 200,
    .programming_us = {0.15781817, 2.32443916, -2.16310839, 0.68841818},
    .exponent_spread = {0.3039, -0.0023, -0.012, 0.0124, 0.04, {0.0104, 0.0116, -0.0165}},
    .read_noise = {0.1591, 0.0038, -0.0078, 0.0179, 0.04, {0.0088, 0.0768, -0.1352, 0.0664}}};
constexpr HermesFit two_devices{
    .devices_per_sign = 2,
    .g_max_us = 20.7,
    .t_0 = 300,
    .programming_us = {0.16603222, 4.71806468, -8.48101252, 4.68961419},
    .exponent_spread = {0.3055, -0.0057, -0.0117, 0.0091, 0.04, {0.0073, 0.0093, -0.0118}},
    .read_noise = {0.16, -0.0069, -0.0117, 0.015, 0.04, {0.0123, 0.0211, -0.028, 0.0069}}};

class HermesDevice : public InferenceDevice {
public:
    explicit HermesDevice(const HermesFit& fit) : fit_(fit) {}

    void add_keys(KeyList& keys, DeviceParameters& device) override {
        InferenceDevice::add_keys(keys, device);
        add_drift_keys(keys, device);
    }
    [[nodiscard]] DeviceFigures usual(const DeviceParameters& /*device*/) const override {
        return {.g_max = fit_.g_max_us / 1e6,
                .t_0 = fit_.t_0,
                .t_read = 512e-9,
                .devices_per_weight = 2 * fit_.devices_per_sign,
                .cell = "fitted_pcm"};
    }

    void conduct(const DeviceParameters& device, const DeviceFigures& figures,
                 std::optional<double> seconds, const CellLine& line) const override {
        const PhaseChangeAge age(device, figures, seconds);
        const double programming = programming_scale(device) / fit_.g_max_us;
        for (std::int64_t cell = 0; cell < line.count; ++cell) {
            const double target = line.targets[cell];
            double share = target + programming * value_at(fit_.programming_us, target) *
                                        line.lasting[2 * cell];
            if (share > 0 && seconds) {
                const double exponent =
                    std::abs(mean_exponent.at(target) +
                             fit_.exponent_spread.at(target) * line.lasting[2 * cell + 1]);
                share *= std::exp(-age.drift * exponent) *
                         (1 + fit_.read_noise.at(share) * age.reading * line.fresh[cell]);
            }
            line.conductances[cell] = static_cast<float>(std::max(share, 0.0));
        }
    }

private:
    HermesFit fit_;
};

}  // namespace

void add_hermes(Kinds<DeviceModel>& kinds) {
    kinds.add<HermesDevice>("hermes", two_devices);
    kinds.add<HermesDevice>("hermes_one_device", one_device);
}

}  // namespace crosstile
