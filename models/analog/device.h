#pragma once

#include <algorithm>
#include <utility>

#include "models/analog/parameters.h"
#include "models/analog/random.h"

namespace crosstile {

/// One device, with the parameters that it drew. Two of them fill a cache line.
struct alignas(32) Cell {
    float weight = 0;  ///< What pulses act on; reads subtract the reference.
    float reference = 0;
    /// Each for a pulse up, then down.
    float step[2] = {};
    float slope[2] = {};  ///< How the step falls with the weight; for a power device, its exponent.
    float bound[2] = {};
};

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

/// Whether a step's factor is 1 - slope x weight.
inline bool is_linear(DeviceKind kind) {
    return kind != DeviceKind::exp_step && kind != DeviceKind::pow_step &&
           kind != DeviceKind::piecewise_step;
}
/// The factor of a step for the other kinds. `down` is 0 or 1.
float curved_response(const DeviceParameters& device, const Cell& cell, int down);

}  // namespace crosstile
