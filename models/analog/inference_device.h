#pragma once

#include <limits>

#include "models/analog/device.h"

namespace crosstile {

/// Some cells of an array. Their conductances are shares of `g_max`.
struct CellLine {
    std::int64_t count = 0;
    const float* targets = nullptr;
    const float* lasting = nullptr;  ///< Two normal numbers for each, the same at any time.
    const float* fresh = nullptr;    ///< One for each, drawn anew at each time.
    float* conductances = nullptr;
};

/// What an inference device is where its keys say `auto`.
struct DeviceFigures {
    double g_max = 0;
    double g_min = 0;
    double t_0 = 0;  ///< From the last pulse to the first read; 0 if the model has no use for it.
    double t_read = 0;  ///< The length of a read; likewise.
    /// The seconds after programming that the model covers.
    double first_time = 0;
    double last_time = std::numeric_limits<double>::infinity();
    /// If false, one device spans the weights from the smallest to the largest.
    bool is_paired = true;
    std::int64_t devices_per_weight = 2;
    std::string cell = "fitted_reram";  ///< The part that `crossbar.part: auto` takes.
};

/// A device that is programmed once, and known by the statistics of its conductance over time.
/// This class turns weights into conductances and back, and makes cells stick.
class InferenceDevice : public DeviceModel {
public:
    /// Those of stuck cells, of drift compensation, and `prog_noise_scale`.
    void add_keys(KeyList& keys, DeviceParameters& device) override;
    [[nodiscard]] bool has_steps() const final { return false; }
    [[nodiscard]] bool is_linear() const final { return true; }
    [[nodiscard]] bool drifts() const final { return true; }
    [[nodiscard]] WeightMatrix aged(const DeviceParameters& device, const WeightMatrix& targets,
                                    std::optional<double> seconds, RandomKey key) const final;
    /// What lies behind aged(), in siemens: the positive cells, then any negative ones.
    [[nodiscard]] std::vector<WeightMatrix> conductances(const DeviceParameters& device,
                                                         const WeightMatrix& targets,
                                                         std::optional<double> seconds,
                                                         RandomKey key) const;
    /// usual(), with the values of the keys that are set.
    [[nodiscard]] DeviceFigures figures(const DeviceParameters& device) const;

    [[nodiscard]] virtual DeviceFigures usual(const DeviceParameters& device) const = 0;
    /// Fills in the conductances `seconds` after programming; with no time, just after it.
    virtual void conduct(const DeviceParameters& device, const DeviceFigures& figures,
                         std::optional<double> seconds, const CellLine& cells) const = 0;

protected:
    /// `read_noise_scale` and `drift_scale`.
    static void add_drift_keys(KeyList& keys, DeviceParameters& device);
    /// False where training has left the cells at their targets, with no programming to add noise.
    static bool is_programmed(const DeviceParameters& device) {
        return device.drift_model == nullptr;
    }
    static double programming_scale(const DeviceParameters& device) {
        return is_programmed(device) ? device.prog_noise_scale : 0.0;
    }

private:
    class Lines;
};

/// drift_model_of, if that is an InferenceDevice; else null.
inline const InferenceDevice* inference_model_of(const DeviceParameters& device) {
    return dynamic_cast<const InferenceDevice*>(drift_model_of(device));
}

}  // namespace crosstile
