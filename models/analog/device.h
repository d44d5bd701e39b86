#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "models/analog/parameters.h"
#include "models/analog/random.h"
#include "models/analog/weight_matrix.h"
#include "models/base/kinds.h"

namespace crosstile {

/// One device, with the parameters that it drew. Two of them fill a cache line.
struct alignas(32) Cell {
    float weight = 0;  ///< What pulses act on; reads subtract the reference.
    float reference = 0;
    /// Each for a pulse up, then down.
    float step[2] = {};
    float slope[2] = {};  ///< How the step falls with the weight; for a power device, its exponent.
    float bound[2] = {};

    [[nodiscard]] double range() const { return bound[0] - bound[1]; }
    /// 0 at the lower bound, and 1 at the upper.
    [[nodiscard]] double position() const { return (weight - bound[1]) / range(); }
};

/// Chosen by `device.kind`, and by `optimizer.fast_device.kind`. Its keys are for functional mode.
class DeviceModel : public KindWith<DeviceParameters> {
public:
    /// The keys of every device with steps: its bounds, its step, their spreads and its faults.
    void add_keys(KeyList& keys, DeviceParameters& device) override;
    /// Values that choosing it brings, as "key=value key=value". Keys that are given override them.
    [[nodiscard]] virtual std::string defaults() const { return ""; }

    /// Sets a new cell's slopes and reference, from three normal numbers that are its own.
    virtual void draw(const DeviceParameters& /*device*/, const float* /*normals*/,
                      Cell& /*cell*/) const {}
    /// The factor of the cell's step at its present weight. `down` is 0 or 1.
    [[nodiscard]] virtual float response(const DeviceParameters& /*device*/, const Cell& cell,
                                         int down) const {
        return 1 - cell.slope[down] * cell.weight;
    }
    /// The step near zero that updates plan with.
    [[nodiscard]] virtual double granularity(const DeviceParameters& device) const {
        return device.dw_min;
    }
    /// True if response() is the default one, which vector kernels then compute.
    [[nodiscard]] virtual bool is_linear() const { return false; }
    /// True if draw() sets a reference.
    [[nodiscard]] virtual bool has_reference() const { return false; }
    /// If false, it has no cells: it holds what it is given, and takes updates exactly.
    [[nodiscard]] virtual bool has_steps() const { return true; }

    /// A device that drifts is programmed once, and serves inference only.
    [[nodiscard]] virtual bool drifts() const { return false; }
    /// What `targets` have become `seconds` after programming; with no time, just after it.
    [[nodiscard]] virtual WeightMatrix aged(const DeviceParameters& /*device*/,
                                            const WeightMatrix& targets,
                                            std::optional<double> /*seconds*/,
                                            RandomKey /*key*/) const {
        return targets;
    }

protected:
    static void add_fault_keys(KeyList& keys, DeviceParameters& device);
    static void add_gamma_keys(KeyList& keys, DeviceParameters& device);
};

const DeviceModel& model_of(const DeviceParameters& device);

/// What the weights follow as time passes: the device itself, its `drift_model`, or null.
inline const DeviceModel* drift_model_of(const DeviceParameters& device) {
    return model_of(device).drifts() ? &model_of(device) : device.drift_model;
}

/// Normal numbers that draw_cell takes.
inline constexpr std::int64_t draws_per_cell = 7;

/// `stuck` decides, for cell number `index`, whether and where the device is stuck.
Cell draw_cell(const DeviceParameters& device, const float* normals, RandomKey stuck,
               std::int64_t index);

/// The upper and the lower bound that draw_cell gives a device that is not stuck.
inline std::pair<float, float> draw_bounds(const DeviceParameters& device, const float* normals) {
    constexpr double least_bound = 1e-9;
    return {static_cast<float>(std::max(
                std::abs(device.w_max * (1 + device.w_max_dtod * normals[0])), least_bound)),
            static_cast<float>(-std::max(
                std::abs(device.w_min * (1 + device.w_min_dtod * normals[1])), least_bound))};
}

/// The step near zero that updates plan with.
double granularity_of(const DeviceParameters& device);

/// Released, and in models/compat: DeviceModel::is_linear and DeviceModel::response.
bool is_linear(DeviceKind kind);
float curved_response(const DeviceParameters& device, const Cell& cell, int down);

}  // namespace crosstile
