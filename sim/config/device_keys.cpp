#include <algorithm>

#include "sim/config/key.h"
#include "sim/config/presets.h"

namespace crosstile {

void add_device_keys(KeyTable& table, const std::string& prefix, DeviceParameters& device,
                     DeviceSource& source, const std::vector<Need>& base) {
    using enum DeviceKind;
    const auto for_kinds = [&](const std::string& text, const std::vector<DeviceKind>& kinds) {
        std::vector<Need> all = base;
        all.push_back(needs_mode(Mode::functional));
        if (!kinds.empty()) {
            all.push_back(needs(text, [&device, kinds] {
                return std::count(kinds.begin(), kinds.end(), device.kind) > 0;
            }));
        }
        table.section(all);
    };
    const auto add = [&](const char* name, auto& field) -> Key& {
        return table.add(prefix + name, field);
    };

    for_kinds("", {});
    table
        .add_choice(prefix + "kind", device.kind,
                    {"ideal", "pcm", "constant_step", "linear_step", "soft_bounds",
                     "soft_bounds_reference", "exp_step", "pow_step", "piecewise_step"})
        .doc(
            "The response to a pulse. It drops an earlier preset, and brings aihwkit's defaults "
            "for that kind.");
    table.add_choice(prefix + "preset", source.preset, device_preset_names())
        .doc("One of aihwkit's fitted devices. Keys that are given override it.");
    table.add_file(prefix + "curve", source.curve)
        .doc(
            "Measured conductances, to which a piecewise_step device is fitted; see "
            "[device-curves.md](device-curves.md).");

    for_kinds("a pulsed device", {constant_step, linear_step, soft_bounds, soft_bounds_reference,
                                  exp_step, pow_step, piecewise_step});
    add("w_max", device.w_max).range(1e-9, 1e9).doc("The upper bound.");
    add("w_max_dtod", device.w_max_dtod).doc("Its relative spread between devices.");
    add("w_min", device.w_min).range(-1e9, -1e-9).doc("The lower bound.");
    add("w_min_dtod", device.w_min_dtod).doc("Its relative spread.");
    add("dw_min", device.dw_min).range(1e-12, 1e9).doc("The step of one pulse.");
    add("dw_min_dtod", device.dw_min_dtod).doc("Its relative spread between devices.");
    add("dw_min_dtod_log_normal", device.dw_min_dtod_log_normal)
        .doc("Make that spread log-normal.");
    add("dw_min_std", device.dw_min_std).doc("Its relative spread between pulses.");
    add("up_down", device.up_down)
        .range(-1, 1)
        .doc("How much weaker a step down is than a step up; negative for the reverse.");
    add("up_down_dtod", device.up_down_dtod).doc("Its spread between devices.");
    add("mult_noise", device.mult_noise).doc("Whether a pulse's noise shrinks with its step.");
    add("write_noise_std", device.write_noise_std)
        .doc("Noise, in steps, that reads see after each write.");
    add("corrupt_devices_prob", device.corrupt_devices_prob)
        .range(0, 1)
        .doc("The share of stuck cells.");
    add("corrupt_devices_range", device.corrupt_devices_range)
        .doc("They are stuck within this of zero.");
    add("lifetime", device.lifetime)
        .range(0, 1e18)
        .doc("Batches in which a weight decays to 1/e; 0 is never.");
    add("lifetime_dtod", device.lifetime_dtod).doc("Its relative spread.");
    for_kinds("a linear_step or exp_step device", {linear_step, exp_step});
    add("gamma_up", device.gamma_up)
        .range(-1e9, 1e9)
        .doc("How fast the step up shrinks towards the bound.");
    add("gamma_down", device.gamma_down).range(-1e9, 1e9).doc("The same for the step down.");
    for_kinds("a linear_step device", {linear_step});
    add("gamma_up_dtod", device.gamma_up_dtod).doc("Spread of `gamma_up` between devices.");
    add("gamma_down_dtod", device.gamma_down_dtod).doc("Spread of `gamma_down`.");
    add("mean_bound_reference", device.mean_bound_reference)
        .doc("The slopes refer to the mean bounds, not the cell's.");
    for_kinds("a soft_bounds_reference device", {soft_bounds_reference});
    add("reference_mean", device.reference_mean)
        .range(-1e9, 1e9)
        .doc("Mean of the reference that reads subtract.");
    add("reference_std", device.reference_std).doc("Its spread.");
    add("subtract_symmetry_point", device.subtract_symmetry_point)
        .doc("Add the cell's symmetry point to it.");
    for_kinds("an exp_step device", {exp_step});
    add("A_up", device.a_up).range(-1e9, 1e9).doc("Factor of the exponential of the step up.");
    add("A_down", device.a_down).range(-1e9, 1e9).doc("The same for the step down.");
    add("a", device.a).range(-1e9, 1e9).doc("Slope of the exponent in the weight.");
    add("b", device.b).range(-1e9, 1e9).doc("Its offset.");
    for_kinds("a pow_step device", {pow_step});
    add("pow_gamma", device.pow_gamma).range(0, 100).doc("The exponent.");
    add("pow_gamma_dtod", device.pow_gamma_dtod).doc("Its relative spread.");
    for_kinds("a piecewise_step device", {piecewise_step});
    add("piecewise_up", device.piecewise_up)
        .doc("Factors of the step up, evenly spaced from bound to bound.");
    add("piecewise_down", device.piecewise_down).doc("The same for the step down.");
    for_kinds("a pcm device", {pcm});

    add("prog_noise_scale", device.prog_noise_scale).doc("Multiplies the programming noise.");
    add("read_noise_scale", device.read_noise_scale).doc("Multiplies the accumulated read noise.");
    add("drift_scale", device.drift_scale).doc("Multiplies the drift exponent.");
    add("drift_compensation", device.drift_compensation)
        .doc("Rescale outputs by a reading of every one-hot vector.");
    table.add_unmodelled(
        prefix,
        "g_max=25 construction_seed=0 diffusion=0 diffusion_dtod=0 enforce_consistency=true "
        "perfect_bias=false reset=0 reset_dtod=0 reset_std=0.01 count_pulses=false "
        "allow_increasing=false apply_write_noise_on_set=true reverse_up=false "
        "reverse_down=false reverse_offset=0.01 slope_up_dtod=0 slope_down_dtod=0 "
        "dw_min_std_add=0 dw_min_std_slope=0 pow_up_down=0 pow_up_down_dtod=0");
}

}  // namespace crosstile
