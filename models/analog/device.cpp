#include "models/analog/device.h"

#include <algorithm>
#include <tuple>

namespace crosstile {
namespace {

double interpolated(const std::vector<double>& nodes, double position) {
    const double scaled = std::clamp(position, 0.0, 1.0) * static_cast<double>(nodes.size() - 1);
    const auto left = static_cast<std::size_t>(scaled);
    const std::size_t right = std::min(left + 1, nodes.size() - 1);
    return nodes[left] + (scaled - static_cast<double>(left)) * (nodes[right] - nodes[left]);
}

void draw_slopes(const DeviceParameters& device, const float* normals, Cell& cell) {
    if (device.kind == DeviceKind::pow_step) {
        cell.slope[0] = cell.slope[1] =
            static_cast<float>(device.pow_gamma * std::abs(1 + device.pow_gamma_dtod * normals[0]));
    }
    for (int down = 0; down < 2; ++down) {
        if (device.kind == DeviceKind::linear_step) {
            const double gamma = down == 1 ? device.gamma_down + device.gamma_down_dtod * normals[1]
                                           : device.gamma_up + device.gamma_up_dtod * normals[0];
            const double mean_bound = down == 1 ? device.w_min : device.w_max;
            cell.slope[down] = static_cast<float>(
                std::abs(gamma) / (device.mean_bound_reference ? mean_bound : cell.bound[down]));
        } else if (device.kind == DeviceKind::soft_bounds ||
                   device.kind == DeviceKind::soft_bounds_reference) {
            cell.slope[down] = 1 / cell.bound[down];
        }
    }
}

}  // namespace

Cell draw_cell(const DeviceParameters& device, const float* normals, RandomKey stuck,
               std::int64_t index) {
    Cell cell;
    std::tie(cell.bound[0], cell.bound[1]) = draw_bounds(device, normals);
    const double spread = device.dw_min_dtod * normals[2];
    const double gain = device.dw_min_dtod_log_normal ? std::exp(spread) : 1 + spread;
    const double asymmetry = device.up_down_dtod * normals[3];
    cell.step[0] = static_cast<float>(device.dw_min *
                                      std::abs(gain + asymmetry + std::min(device.up_down, 0.0)));
    cell.step[1] = static_cast<float>(-device.dw_min *
                                      std::abs(gain - asymmetry - std::max(device.up_down, 0.0)));
    draw_slopes(device, normals + 4, cell);
    if (device.kind == DeviceKind::soft_bounds_reference) {
        cell.reference =
            static_cast<float>(device.reference_mean + device.reference_std * normals[6]);
        const float pull = cell.step[0] / cell.bound[0] + cell.step[1] / cell.bound[1];
        cell.reference += device.subtract_symmetry_point && pull > 0
                              ? (cell.step[0] + cell.step[1]) / pull
                              : 0.0F;
    }
    if (device.corrupt_devices_prob > 0 && stuck.uniform(2 * index) < device.corrupt_devices_prob) {
        const auto range = static_cast<float>(device.corrupt_devices_range);
        const float low = std::max(cell.bound[1], -range);
        cell.bound[0] = cell.bound[1] =
            low + stuck.uniform(2 * index + 1) * (std::min(cell.bound[0], range) - low);
        cell.step[0] = cell.step[1] = 0;
    }
    return cell;
}

float curved_response(const DeviceParameters& device, const Cell& cell, int down) {
    const double range = cell.bound[0] - cell.bound[1];
    if (range <= 0) {
        return 0;
    }
    const double position = (cell.weight - cell.bound[1]) / range;
    if (device.kind == DeviceKind::pow_step) {
        return std::pow(static_cast<float>(std::max(down == 1 ? position : 1 - position, 0.0)),
                        cell.slope[down]);
    }
    if (device.kind == DeviceKind::piecewise_step) {
        return static_cast<float>(
            interpolated(down == 1 ? device.piecewise_down : device.piecewise_up, position));
    }
    const double z = 2 * device.a * cell.weight / range + device.b;
    const double exponent =
        std::min(down == 1 ? -device.gamma_down * z : device.gamma_up * z, 60.0);
    return static_cast<float>(
        std::max(1 - (down == 1 ? device.a_down : device.a_up) * std::exp(exponent), 0.0));
}

double granularity_of(const DeviceParameters& device) {
    switch (device.kind) {
        case DeviceKind::exp_step:
            return device.dw_min *
                   std::max(1 - device.a_down * std::exp(-device.gamma_down * device.b), 0.0);
        case DeviceKind::pow_step:
            return device.dw_min * std::pow(0.5, device.pow_gamma);
        case DeviceKind::piecewise_step:
            return device.dw_min * device.piecewise_up[device.piecewise_up.size() / 2];
        default:
            return device.dw_min;
    }
}

}  // namespace crosstile
