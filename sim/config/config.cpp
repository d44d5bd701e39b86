#include "sim/config/config.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "models/analog/device.h"
#include "sim/config/device_curve.h"
#include "sim/config/parts.h"
#include "sim/config/presets.h"
#include "sim/config/refusal.h"
#include "sim/config/resolution.h"
#include "sim/config/resolved_keys.h"
#include "sim/config/settings.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

int rank_of(const Setting* setting) { return setting == nullptr ? 0 : setting->rank; }

/// Turns settings into a Config. A choice's defaults go in first, and then every key that was
/// given.
class Resolver {
public:
    Resolver(const std::filesystem::path& file, const std::vector<std::string>& overrides,
             const Registry* registry, const std::string& tile_type = "")
        : config_(blank_config(shared_registry(registry))), table_(config_) {
        Config defaults = config_;
        GivenConfig given = read_config(file, overrides, table_, tile_type);
        settings_ = std::move(given.settings);
        libraries_ = std::move(given.libraries);
        defaults.layer_settings = std::move(given.layers);
        defaults.assumptions = std::move(given.assumptions);
        config_ = defaults;
        config_.file = file.string();
        config_.spare_tables = make_spare_tables();
        for (TileType& type : given.tile_types) {
            if (tile_type.empty()) {
                Resolver of_type(file, overrides, registry, type.name);
                type.config = std::make_shared<const Config>(of_type.resolve());
                type.keys = of_type.type_keys_;
                config_.tile_types.push_back(std::move(type));
            } else if (type.name == tile_type) {
                type_keys_ = type.keys;
            }
        }
    }

    Config resolve() {
        AnalogParameters& analog = config_.analog;
        if (const Setting* kind = last("optimizer.kind")) {
            kind->apply();
        }
        ChosenKinds& kinds = config_.kinds;
        apply_values("optimizer.", kinds.optimizer.at(analog.optimizer.kind).defaults());
        apply_values("assume.", kinds.optimizer.at(analog.optimizer.kind).assumed_rates());
        for (const Setting& setting : settings_) {
            setting.apply();
            config_.origins[setting.key->name] = setting.origin;
        }
        if (config_.assumes_by_layer_kind) {
            resolve_layer_rates(LayerKind::convolution);
            resolve_layer_rates(LayerKind::sequence);
        }
        const DeviceSlot device{"device.", analog.device, config_.device_source, kinds.device};
        resolve_device(device, nullptr);
        resolve_statistics();
        resolve_device({"optimizer.fast_device.", analog.optimizer.fast_device,
                        config_.fast_device_source, kinds.fast_device},
                       &device);
        resolve_converters("forward.", analog.forward);
        resolve_converters("backward.", analog.backward);
        resolve_converters("optimizer.transfer_forward.", analog.optimizer.transfer_forward);
        settle_kinds(config_);
        resolve_parts(config_, table_, settings_, libraries_);
        check_combinations();
        return config_;
    }

private:
    struct DeviceSlot {
        std::string prefix;
        DeviceParameters& device;
        DeviceSource& source;
        KindChoice<DeviceModel>& kinds;
    };

    [[nodiscard]] const Setting* last(const std::string& name) const {
        return last_setting(settings_, name);
    }

    void apply_values(const std::string& prefix, const std::string& values) const {
        for (const std::string& pair : split(values, ' ')) {
            if (const auto parts = split(pair, '='); parts.size() == 2) {
                const Key* key = table_.find(lower_case(prefix + parts[0]));
                if (key == nullptr) {
                    throw std::invalid_argument("a kind gives a default for " + prefix + parts[0] +
                                                ", which does not exist");
                }
                key->set({Yaml::Kind::scalar, {}, parts[1]}, {}, parts[0]);
            }
        }
    }

    /// A rate that was given holds for every kind of layer.
    void resolve_layer_rates(LayerKind kind) {
        const AssumedRates linear = config_.assume;
        apply_values("assume.", measured_rates(table_.find("optimizer.kind")->text(), kind));
        for (const Setting& setting : settings_) {
            if (setting.key->name.starts_with("assume.")) {
                setting.apply();
            }
        }
        config_.layer_rates[kind] = std::exchange(config_.assume, linear);
    }

    /// A device that names no kind, preset or curve is the same as `inherited`, if there is one.
    void resolve_device(const DeviceSlot& slot, const DeviceSlot* inherited) {
        const std::string& prefix = slot.prefix;
        DeviceParameters& device = slot.device;
        DeviceSource& source = slot.source;
        const Setting* kind = last(prefix + "kind");
        const Setting* named = last(prefix + "preset");
        const Setting* curve = source.curve == "none" ? nullptr : last(prefix + "curve");
        std::string& preset = source.preset;
        if (curve != nullptr && curve->rank >= std::max(rank_of(kind), rank_of(named))) {
            if ((rank_of(kind) == curve->rank && device.kind != DeviceKind::piecewise_step) ||
                (rank_of(named) == curve->rank && preset != "none")) {
                throw InputError(curve->origin, curve->spelling +
                                                    " makes a piecewise_step device, but this file "
                                                    "names another kind or a preset");
            }
            const auto folder = curve->origin.line > 0
                                    ? std::filesystem::path(curve->origin.file).parent_path()
                                    : "";
            const CurveFit fit = fit_device_curve(source.curve, folder);
            device = fit.device;
            preset = "none";
            config_.curve_fits[prefix + "curve"] = static_cast<const CurveSummary&>(fit);
            for (const std::string& warning : fit.warnings) {
                config_.warnings.push_back(source.curve + ": " + warning);
            }
        } else if (kind == nullptr && named == nullptr) {
            device = inherited == nullptr ? DeviceParameters() : inherited->device;
            source = inherited == nullptr ? DeviceSource() : inherited->source;
            slot.kinds = inherited == nullptr ? slot.kinds : inherited->kinds;
        } else {
            source.curve = "none";
            if (named == nullptr || (kind != nullptr && kind->rank > named->rank)) {
                preset = "none";
            }
            const DeviceKind given = device.kind;
            apply_values(prefix, device_preset(preset));
            if (kind != nullptr && named != nullptr && kind->rank == named->rank &&
                device.kind != given) {
                throw InputError(kind->origin,
                                 fmt::format("{} disagrees with {}, which is a {} device",
                                             kind->spelling, named->spelling, kind->key->text()));
            }
            device = {.kind = device.kind};
            apply_values(prefix, slot.kinds.at(device.kind).defaults());
            apply_values(prefix, device_preset(preset));
        }
        for (const Setting& setting : settings_) {
            const std::string& name = setting.key->name;
            if (name.starts_with(prefix) && name != prefix + "kind" && name != prefix + "preset" &&
                name != prefix + "curve") {
                setting.apply();
            }
        }
    }

    /// A table makes the device, unless a later file chooses another.
    void resolve_statistics() {
        const Setting* table = last("device.statistics");
        std::string& file = config_.kinds.statistics_file;
        if (table == nullptr || config_.kinds.drift_kind == "statistics" ||
            config_.analog.device.kind == DeviceKind::statistics) {
            return;
        }
        for (const char* key : {"device.kind", "device.preset", "device.curve"}) {
            const Setting* other = last(key);
            if (file == "none" || rank_of(other) < table->rank || other == nullptr ||
                bare_name(other->value->text) == "none") {
                continue;
            }
            if (other->rank == table->rank) {
                throw InputError(
                    table->origin,
                    fmt::format("{} makes a device of its own, but {} names another; "
                                "for drift after training, set drift.kind to statistics",
                                table->spelling, other->spelling));
            }
            file = "none";
        }
    }

    void resolve_converters(const std::string& prefix, ReadParameters& read) {
        resolve_resolution("dac.bits", config_.hardware.dac.bits, prefix + "inp_res", read.inp_res);
        resolve_resolution("adc.bits", config_.hardware.adc.bits, prefix + "out_res", read.out_res);
        read.inp_bits = charged_bits(read.inp_res, config_.hardware.dac.bits);
    }

    void resolve_resolution(const std::string& bits_key, std::int64_t bits, const std::string& key,
                            double& res) {
        const Setting* in_bits = last(bits_key);
        const Setting* own = last(key);
        const double steps = std::exp2(bits) - 2;
        if (own == nullptr || (in_bits != nullptr && in_bits->rank > own->rank)) {
            res = 1 / steps;
            config_.origins.erase(key);
            return;
        }
        if (res > 0 && charged_bits(res, bits) > 24) {
            throw InputError(
                own->origin,
                own->spelling + ": expected a resolution of at most 24 bits, or 0 for no rounding");
        }
        const double own_steps = res > 1 ? res : 1 / res;
        if (in_bits != nullptr && in_bits->rank == own->rank && res > 0 &&
            std::abs(own_steps - steps) >= 0.49) {
            throw InputError(
                own->origin,
                fmt::format("{} disagrees with {} on line {}, which means 1/{}; give one of them",
                            own->spelling, in_bits->spelling, in_bits->origin.line, steps));
        }
    }

    void check_combinations() const {
        const AnalogParameters& analog = config_.analog;
        refuse_key_if(config_.mapping.replication == Replication::automatic &&
                          !config_.mapping.tiles_per_chip,
                      config_, "mapping.replication",
                      "auto needs a number in chip.tiles, as its budget");
        refuse_key_if(analog.weights.weight_slices > 1 &&
                          analog.weights.weight_slices * analog.weights.slice_bits > 48,
                      config_, "mapping.weight_slices",
                      "with mapping.slice_bits, a weight would have more than 48 bits");
        refuse_key_if(
            config_.mapping.replication == Replication::automatic &&
                noise_manager_of(analog.forward).keeps_state(),
            config_, "forward.noise_management",
            table_.find("forward.noise_management")->text() +
                " is not modelled with replication, where each copy would keep a state of its own");
        const PowerKeys& power = config_.hardware.power;
        refuse_key_if(power.off_share > power.retention_share, config_,
                      rank_of(last("power.off_share")) > rank_of(last("power.retention_share"))
                          ? "power.off_share"
                          : "power.retention_share",
                      fmt::format("memory that keeps its data ({:g}) cannot draw less than memory "
                                  "that is off ({:g}); power.retention_share must be at least "
                                  "power.off_share",
                                  power.retention_share, power.off_share));
        refuse_key_if(!(granularity_of(analog.device) > 0 &&
                        granularity_of(analog.optimizer.fast_device) > 0),
                      config_, "device.kind",
                      "the device's parameters give it no step near a weight of zero");
        refuse_key_if(model_of(analog.optimizer.fast_device).drifts() &&
                          !model_of(analog.device).drifts() && tile_of(analog).trains(),
                      config_, "optimizer.fast_device.kind",
                      table_.find("optimizer.fast_device.kind")->text() +
                          " models inference only, and has no response to pulses");
    }

    Config config_;
    KeyTable table_;
    std::vector<Setting> settings_;
    std::vector<LibrarySource> libraries_;
    std::vector<std::string> type_keys_;
};

}  // namespace

Origin Config::origin_of(const std::string& key) const {
    const auto given = origins.find(key);
    return given == origins.end() ? Origin{file} : given->second;
}

const AssumedRates& Config::rates_of(LayerKind kind) const {
    const auto own = layer_rates.find(kind);
    return own == layer_rates.end() ? assume : own->second;
}

std::vector<std::string> Config::type_names() const {
    std::vector<std::string> names{"default"};
    for (const TileType& type : tile_types) {
        names.push_back(type.name);
    }
    return names;
}

bool Config::has_device_that_drifts() const {
    return drift_model_of(analog.device) != nullptr ||
           std::ranges::any_of(tile_types, [](const TileType& type) {
               return type.config->has_device_that_drifts();
           });
}

Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides,
                   const Registry* registry) {
    return Resolver(file, overrides, registry).resolve();
}

}  // namespace crosstile
