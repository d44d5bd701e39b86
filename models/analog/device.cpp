#include "models/analog/device.h"

#include <algorithm>
#include <tuple>

namespace crosstile {

void DeviceModel::add_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("w_max", device.w_max).range(1e-9, 1e9).doc("The upper bound.");
    keys.add("w_max_dtod", device.w_max_dtod).doc("Its relative spread between devices.");
    keys.add("w_min", device.w_min)
        .range(-1e9, 0)
        .doc("The lower bound; 0 is for one-sided unit cells.");
    keys.add("w_min_dtod", device.w_min_dtod).doc("Its relative spread.");
    keys.add("dw_min", device.dw_min).range(1e-12, 1e9).doc("The step of one pulse.");
    keys.add("dw_min_dtod", device.dw_min_dtod).doc("Its relative spread between devices.");
    keys.add("dw_min_dtod_log_normal", device.dw_min_dtod_log_normal)
        .doc("Make that spread log-normal.");
    keys.add("dw_min_std", device.dw_min_std).doc("Its relative spread between pulses.");
    keys.add("up_down", device.up_down)
        .range(-1, 1)
        .doc("How much weaker a step down is than a step up; negative for the reverse.");
    keys.add("up_down_dtod", device.up_down_dtod).doc("Its spread between devices.");
    keys.add("mult_noise", device.mult_noise).doc("Whether a pulse's noise shrinks with its step.");
    keys.add("write_noise_std", device.write_noise_std)
        .doc("Noise, in steps, that reads see after each write.");
    add_fault_keys(keys, device);
    keys.add("lifetime", device.lifetime)
        .range(0, 1e18)
        .doc("Batches in which a weight decays to 1/e; 0 is never.");
    keys.add("lifetime_dtod", device.lifetime_dtod).doc("Its relative spread.");
}

void DeviceModel::add_fault_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("corrupt_devices_prob", device.corrupt_devices_prob)
        .range(0, 1)
        .doc("The share of stuck cells.");
    keys.add("corrupt_devices_range", device.corrupt_devices_range)
        .doc(
            "They are stuck within this of zero: a weight, or for an inference device a share of "
            "its range.");
}

void DeviceModel::add_gamma_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("gamma_up", device.gamma_up)
        .range(-1e9, 1e9)
        .doc("How fast the step up shrinks towards the bound.");
    keys.add("gamma_down", device.gamma_down).range(-1e9, 1e9).doc("The same for the step down.");
}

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
    model_of(device).draw(device, normals + 4, cell);
    if (device.corrupt_devices_prob > 0 && stuck.uniform(2 * index) < device.corrupt_devices_prob) {
        const auto range = static_cast<float>(device.corrupt_devices_range);
        const float low = std::max(cell.bound[1], -range);
        cell.bound[0] = cell.bound[1] =
            low + stuck.uniform(2 * index + 1) * (std::min(cell.bound[0], range) - low);
        cell.step[0] = cell.step[1] = 0;
    }
    return cell;
}

double granularity_of(const DeviceParameters& device) {
    return model_of(device).granularity(device);
}

}  // namespace crosstile
