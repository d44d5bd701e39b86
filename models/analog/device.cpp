#include "models/analog/device.h"

#include <algorithm>
#include <new>
#include <tuple>

#include "models/analog/cell_row.h"

namespace crosstile {

void DeviceModel::add_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("w_max", device.w_max)
        .range(1e-9, 1e9)
        .doc("Mean upper bound of a device's weight. Unit: weight.");
    keys.add("w_max_dtod", device.w_max_dtod)
        .doc(
            "Standard deviation of the upper bound from device to device. Unit: share of `w_max`.");
    keys.add("w_min", device.w_min)
        .range(-1e9, 0)
        .doc("Mean lower bound of a device's weight; 0 is for one-sided unit cells. Unit: weight.");
    keys.add("w_min_dtod", device.w_min_dtod)
        .doc(
            "Standard deviation of the lower bound from device to device. Unit: share of `w_min`.");
    keys.add("dw_min", device.dw_min)
        .range(1e-12, 1e9)
        .doc("Mean step by which one pulse changes a weight. Unit: weight.");
    keys.add("dw_min_dtod", device.dw_min_dtod)
        .doc("Standard deviation of the step from device to device. Unit: share of `dw_min`.");
    keys.add("dw_min_dtod_log_normal", device.dw_min_dtod_log_normal)
        .doc("Whether the step varies log-normally from device to device.");
    keys.add("dw_min_std", device.dw_min_std)
        .doc("Standard deviation of the step from pulse to pulse. Unit: share of the step.");
    keys.add("up_down", device.up_down)
        .range(-1, 1)
        .doc(
            "How much weaker a step down is than a step up; negative for the reverse. Unit: share "
            "of `dw_min`.");
    keys.add("up_down_dtod", device.up_down_dtod)
        .doc("Standard deviation of `up_down` from device to device. Unit: share of `dw_min`.");
    keys.add("mult_noise", device.mult_noise)
        .doc("Whether a pulse's noise shrinks with its step near a bound.");
    keys.add("write_noise_std", device.write_noise_std)
        .doc(
            "Standard deviation of the noise that reads see after each write. Later pulses do not "
            "see it. Unit: multiple of `dw_min`.");
    add_fault_keys(keys, device);
    keys.add("lifetime", device.lifetime)
        .range(0, 1e18)
        .doc("Time in which a weight decays to 1/e of its value; 0 is never. Unit: batches.");
    keys.add("lifetime_dtod", device.lifetime_dtod)
        .doc("Standard deviation of `lifetime` from device to device. Unit: share.");
}

void DeviceModel::add_fault_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("corrupt_devices_prob", device.corrupt_devices_prob)
        .range(0, 1)
        .doc("Chance that a device is stuck at one value. Unit: probability.");
    keys.add("corrupt_devices_range", device.corrupt_devices_range)
        .doc(
            "A stuck device's value lies within this distance of zero. Unit: weight, or for an "
            "inference device a share of its range.");
}

void DeviceModel::add_gamma_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("gamma_up", device.gamma_up)
        .range(-1e9, 1e9)
        .doc("How fast the step up shrinks as the weight nears its upper bound. Unit: factor.");
    keys.add("gamma_down", device.gamma_down)
        .range(-1e9, 1e9)
        .doc("How fast the step down shrinks as the weight nears its lower bound. Unit: factor.");
}

namespace {

void draw_steps(const DeviceParameters& device, const float* normals, Cell& cell) {
    const double spread = device.dw_min_dtod * normals[2];
    const double gain = device.dw_min_dtod_log_normal ? std::exp(spread) : 1 + spread;
    const double asymmetry = device.up_down_dtod * normals[3];
    cell.step[0] = static_cast<float>(device.dw_min *
                                      std::abs(gain + asymmetry + std::min(device.up_down, 0.0)));
    cell.step[1] = static_cast<float>(-device.dw_min *
                                      std::abs(gain - asymmetry - std::max(device.up_down, 0.0)));
}

void draw_fault(const DeviceParameters& device, RandomKey stuck, std::int64_t index, Cell& cell) {
    if (stuck.uniform(2 * index) < device.corrupt_devices_prob) {
        const auto range = static_cast<float>(device.corrupt_devices_range);
        const float low = std::max(cell.bound[1], -range);
        cell.bound[0] = cell.bound[1] =
            low + stuck.uniform(2 * index + 1) * (std::min(cell.bound[0], range) - low);
        cell.step[0] = cell.step[1] = 0;
    }
}

}  // namespace

void draw_cell_row(const DeviceParameters& device, const float* normals, RandomKey stuck,
                   std::int64_t first, std::int64_t count, Cell* cells) {
    for (std::int64_t index = 0; index < count; ++index) {
        Cell& cell = *new (cells + index) Cell;
        std::tie(cell.bound[0], cell.bound[1]) =
            draw_bounds(device, normals + draws_per_cell * index);
        draw_steps(device, normals + draws_per_cell * index, cell);
    }
    const DeviceModel& model = model_of(device);
    for (std::int64_t index = 0; index < count; ++index) {
        model.draw(device, normals + draws_per_cell * index + 4, cells[index]);
    }
    for (std::int64_t index = 0; device.corrupt_devices_prob > 0 && index < count; ++index) {
        draw_fault(device, stuck, first + index, cells[index]);
    }
}

Cell draw_cell(const DeviceParameters& device, const float* normals, RandomKey stuck,
               std::int64_t index) {
    Cell cell;
    draw_cell_row(device, normals, stuck, index, 1, &cell);
    return cell;
}

double granularity_of(const DeviceParameters& device) {
    return model_of(device).granularity(device);
}

}  // namespace crosstile
