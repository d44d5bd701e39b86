#include "sim/config/layer_controls.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/config/resolved_keys.h"

namespace crosstile {

const std::vector<LayerControl>& all_layer_controls() {
    static const std::vector<LayerControl> controls{
        {"frozen", "digital_optimizer.kind", false, 0,
         "Whether the layer's parameters get no update, and no cost for one."},
        {"learning_rate", "optimizer.learning_rate", false},
        {"inp_noise", "forward.inp_noise", true},
        {"out_noise", "forward.out_noise", true},
        {"w_noise", "forward.w_noise", true},
        {"inp_bound", "forward.inp_bound", true, 1e-9},
        {"out_bound", "forward.out_bound", true, 1e-9},
        {"input_range", "calibration.samples", true, 0,
         "A fixed input range, in place of a saved one, or where learning starts; 0 is none. Unit: "
         "that of the layer's input."},
        {"prog_noise_scale", "device.prog_noise_scale", true},
        {"read_noise_scale", "device.read_noise_scale", true},
        {"drift_scale", "device.drift_scale", true},
        {"modifier_std_dev", "modifier.std_dev", true}};
    return controls;
}

bool adds_noise(ModifierType type) {
    return type != ModifierType::none && type != ModifierType::discretize &&
           type != ModifierType::dorefa;
}

const LayerControl* find_layer_control(const std::string& field) {
    const auto found = std::ranges::find(all_layer_controls(), field, &LayerControl::field);
    return found == all_layer_controls().end() ? nullptr : &*found;
}

std::vector<std::string> layer_control_fields() {
    std::vector<std::string> fields(all_layer_controls().size());
    std::ranges::transform(all_layer_controls(), fields.begin(), &LayerControl::field);
    return fields;
}

double value_of_control(const LayerSetting& setting) {
    const auto refuse = [&](const std::string& expected) {
        return InputError(setting.origin, fmt::format("mapping.layers.{}.{}: expected {}, got {}",
                                                      printable(setting.pattern), setting.field,
                                                      expected, in_quotes(setting.value)));
    };
    if (setting.field == "frozen") {
        const std::optional<bool> is_frozen = parse_flag(setting.value);
        if (!is_frozen) {
            throw refuse("true or false");
        }
        return *is_frozen ? 1 : 0;
    }
    constexpr double highest = 1e9;
    const double lowest = find_layer_control(setting.field)->lowest;
    const double value = parse_quantity(setting.value, Dimension::none).value_or(-1);
    if (value >= lowest && value <= highest) {
        return value;
    }
    throw refuse(fmt::format("a number from {:g} to {:g}", lowest, highest));
}

std::vector<std::string> idle_control_warnings(const Config& config, const RunOptions& options) {
    std::vector<std::string> warnings;
    const HardwareAwareOptions& aware = config.training.hardware_aware;
    if (adds_noise(aware.modifier.type) && !config.origins.contains("modifier.std_dev") &&
        std::ranges::count(config.layer_settings, "modifier_std_dev", &LayerSetting::field) == 0) {
        warnings.emplace_back("modifier.type: adds no noise without modifier.std_dev");
    }
    if (aware.clip.type == ClipType::fixed_value && aware.clip.fixed_value <= 0) {
        warnings.emplace_back("clip.type: clips nothing without a positive clip.fixed_value");
    }
    if (config.layer_settings.empty()) {
        return warnings;
    }
    const ResolvedKeys keys(config);
    for (const LayerSetting& setting : config.layer_settings) {
        const LayerControl* control = find_layer_control(setting.field);
        if (control == nullptr) {
            continue;
        }
        const std::vector<Need>& conditions = keys.table().find(control->key)->needs;
        const auto unmet = std::ranges::find_if(
            conditions, [&](const Need& need) { return !need.is_met(options); });
        if (unmet != conditions.end()) {
            warnings.push_back(
                fmt::format("mapping.layers.{}.{}: no effect in this run, without {}",
                            setting.pattern, setting.field, unmet->text));
        }
    }
    return warnings;
}

}  // namespace crosstile
