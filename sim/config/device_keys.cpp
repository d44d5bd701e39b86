#include "sim/config/key.h"
#include "sim/config/presets.h"

namespace crosstile {

void add_device_keys(KeyTable& table, const std::string& prefix, DeviceParameters& device,
                     DeviceSource& source, KindChoice<DeviceModel>& kinds, std::vector<Need> base,
                     const Need& choice_counts) {
    std::vector<Need> to_choose = base;
    to_choose.push_back(choice_counts);
    table.section(to_choose);
    const Key& kind = table.add_kinds(prefix + "kind", kinds, device.kind)
                          .doc(
                              "The device's [response to a pulse](analog.md#a-pulsed-update), or "
                              "an [inference device](devices.md). Setting it drops an earlier "
                              "preset, and brings aihwkit's defaults for that kind.");
    table.add_choice(prefix + "preset", source.preset, device_preset_names())
        .doc(
            "One of the devices that aihwkit has fitted to measurements. Other keys that you give "
            "override it.");
    base.push_back(needs_mode(Mode::functional));
    table.section(base);
    table.add_file(prefix + "curve", source.curve)
        .doc(
            "A file of measured conductances, to which a `piecewise_step` device is fitted; see "
            "[device-curves.md](device-curves.md).");
    table.add_keys_of(kind, prefix, kinds, device);
    if (prefix != "device.") {  // a fast array neither drifts nor is reset
        table.add_unmodelled(prefix, "g_max=25 reset=0 reset_dtod=0 reset_std=0.01");
    }
    table.add_unmodelled(
        prefix,
        "construction_seed=0 diffusion=0 diffusion_dtod=0 enforce_consistency=true "
        "perfect_bias=false count_pulses=false "
        "allow_increasing=false apply_write_noise_on_set=true reverse_up=false "
        "reverse_down=false reverse_offset=0.01 slope_up_dtod=0 slope_down_dtod=0 "
        "pow_up_down=0 pow_up_down_dtod=0");
}

}  // namespace crosstile
