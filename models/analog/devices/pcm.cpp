#include "models/analog/pcm.h"
#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// Phase-change memory for inference: programming noise, drift and read noise.
class PcmDevice : public DeviceModel {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        keys.add("prog_noise_scale", device.prog_noise_scale)
            .doc("Multiplies the programming noise.");
        keys.add("read_noise_scale", device.read_noise_scale)
            .doc("Multiplies the accumulated read noise.");
        keys.add("drift_scale", device.drift_scale).doc("Multiplies the drift exponent.");
        keys.add("drift_compensation", device.drift_compensation)
            .doc("Rescale outputs by a reading of every one-hot vector.");
    }
    [[nodiscard]] bool has_steps() const override { return false; }
    [[nodiscard]] bool is_linear() const override { return true; }
    [[nodiscard]] bool drifts() const override { return true; }
    [[nodiscard]] WeightMatrix aged(const DeviceParameters& device, const WeightMatrix& targets,
                                    std::optional<double> seconds, RandomKey key) const override {
        return pcm_weights(targets, device, seconds, key);
    }
};

}  // namespace

void add_pcm(Kinds<DeviceModel>& kinds) { kinds.add<PcmDevice>("pcm"); }

}  // namespace crosstile
