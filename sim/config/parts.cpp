#include "sim/config/parts.h"

#include <fmt/format.h>

#include <cmath>

#include "models/analog/inference_device.h"
#include "sim/config/part_slots.h"
#include "sim/config/refusal.h"
#include "sim/config/resolution.h"
#include "sim/config/resolved_keys.h"
#include "sim/config/settings.h"
#include "sim/cost/library/library.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// These depend on a read's resolution, so machine_spec() works them out.
bool is_per_read(const std::string& key) {
    return key.starts_with("adc.") || key == "dac.conversion_energy" || key == "dac.pass_time" ||
           key == "crossbar.cell_energy";
}

Variables point_of(const PartSlot& slot, const Config& config, const KeyTable& table) {
    Variables point = slot.variables(config);
    for (const std::string& name :
         slot.tile_kind == nullptr ? std::vector<std::string>() : split(slot.own_variables, ' ')) {
        const KeyValue value = table.find(fmt::format("{}.{}", slot.tile_kind, name))->value();
        point[name] = static_cast<double>(std::get<std::int64_t>(value));
    }
    if (const auto shared = point.find("weights_per_multiplier");
        shared != point.end() && shared->second > static_cast<double>(config.hardware.tile_rows)) {
        const std::string key = fmt::format("{}.{}", slot.tile_kind, shared->first);
        refuse_key(config, key, "expected at most tile.rows");
    }
    return point;
}

void write_figures(Config& config, const KeyTable& table) {
    for (const PartSlot& slot : part_slots()) {
        for (const auto& [name, key] : keys_by_figure(slot)) {
            if (!config.figures.contains(key)) {
                continue;
            }
            const Variables point = point_of(slot, config, table);
            const bool is_per_size = key.ends_with("_per_mib");
            const bool is_absent = point.contains("size_kib") && point.at("size_kib") == 0;
            if (is_absent) {
                config.figures.erase(key);
                continue;
            }
            std::string text = "auto";
            if (!is_per_read(key)) {
                const double value = *figure_at(config, key, point, config.figure_warnings[key]);
                text = fmt::format("{}", is_per_size ? value * 1024 / point.at("size_kib") : value);
            }
            const Figure& figure = config.figures.at(key);
            table.find(key)->set({Yaml::Kind::scalar, {}, text}, figure.origin,
                                 figure.label + ", for " + key);
        }
    }
    if (has_digital_tiles(config.analog)) {  // its kind keeps these figures itself
        settle_kinds(config);
    }
}

const InferenceDevice* programmed_device(const Config& config) {
    return dynamic_cast<const InferenceDevice*>(&model_of(config.analog.device));
}

/// An inference device's own cell has its conductance and its number of devices.
void adopt_device_figures(Config& config) {
    const InferenceDevice* model = programmed_device(config);
    if (model == nullptr) {
        return;
    }
    const DeviceFigures figures = model->figures(config.analog.device);
    if (!config.origins.contains("crossbar.devices_per_weight")) {
        config.hardware.crossbar.devices = figures.devices_per_weight;
    }
    if (figures.g_min > 0.2 * figures.g_max &&
        (!config.origins.contains("crossbar.off_conductance") ||
         config.figures.contains("crossbar.off_conductance"))) {
        config.warnings.emplace_back(
            "the device's g_min is over a fifth of its g_max, but its current is charged only "
            "through crossbar.off_conductance; set that key");
    }
    const bool is_parts_own =
        config.analog.device.kind == DeviceKind::pcm && !config.origins.contains("device.g_max");
    if (!is_parts_own && config.figures.erase("crossbar.conductance") > 0) {
        config.hardware.crossbar.conductance = figures.g_max;
        config.origins["crossbar.conductance"] = config.origin_of("device.g_max");
    }
}

/// What `crossbar.part: auto` stands for.
std::string cell_of_device(const Config& config) {
    const std::string& preset = config.device_source.preset;
    if (const InferenceDevice* model = programmed_device(config)) {
        return model->usual(config.analog.device).cell;
    }
    if (preset.starts_with("reram")) {
        return "fitted_reram";
    }
    return preset == "capacitor" ? preset : "ecram";
}

/// Whether a term of the built-in law for `key` was given on top of the default chip. That law then
/// counts, so that such a key has its effect on every config that extends the shipped ones.
bool asks_for_built_in_law(const std::string& key, const Setting& named,
                           const std::vector<Setting>& settings) {
    static const std::multimap<std::string, std::string> terms{
        {"adc.conversion_energy", "adc.energy_per_bit"},
        {"adc.conversion_energy", "adc.energy_per_level_squared"},
        {"adc.conversion_time", "adc.time_per_bit"},
        {"adc.conversion_time", "adc.time_per_bit_and_row"},
        {"dac.conversion_energy", "dac.energy_per_bit"}};
    const auto [first, end] = terms.equal_range(key);
    return std::any_of(first, end, [&](const auto& term) {
        const Setting* given = last_setting(settings, term.second);
        return given != nullptr && given->rank > named.rank && is_of_default_chip(named.origin);
    });
}

void adopt_encoding(const LibraryPart& part, const Setting& named, const Setting* given,
                    const KeyTable& table) {
    const Key& encoding = *table.find("dac.encoding");
    const std::string before = encoding.text();
    encoding.set({Yaml::Kind::scalar, {}, part.encoding}, part.origin,
                 "dac." + printable(part.name) + ".encoding");
    if (given != nullptr && given->rank >= named.rank && encoding.text() != before) {
        throw InputError(
            given->origin,
            fmt::format("{} is {}, but the DAC {} drives only {} inputs", given->spelling, before,
                        in_quotes(part.name), encoding.text()));
    }
}

}  // namespace

void add_part_keys(KeyTable& table, Config& config) {
    const Need scalable = needs("a part whose figures scale", [&] {
        return std::ranges::any_of(config.figures, [](const auto& named) {
            return named.second.scaling || named.second.variables.contains("node") ||
                   named.second.variables.contains("supply");
        });
    });
    table.add("technology.node", config.hardware.node, Dimension::length)
        .range(1e-9, 1e-5)
        .needing(scalable)
        .doc("The process node to which library parts are scaled; `auto` leaves each at its own.");
    table.add("technology.supply", config.hardware.supply, Dimension::voltage)
        .range(0.1, 100)
        .needing(scalable)
        .doc(
            "The supply voltage to which library parts are scaled; `auto` is a part's own, or the "
            "node's.");
    config.part_names.assign(part_slots().size(), "none");
    for (std::size_t index = 0; index < part_slots().size(); ++index) {
        const PartSlot& slot = part_slots()[index];
        Key& key = table.add_file(slot.key, config.part_names[index]);
        key.describe_values = [&slot](const Key&) {
            return fmt::format("a part of the library's `{}` section, or none", slot.kind);
        };
        key.doc(fmt::format("The [library part](library.md) that gives the costs of {}.",
                            slot.description));
        key.needing(needs("a figure that no key replaces", [&config, &slot, index] {
            return bare_name(config.part_names[index]) == "none" ||
                   std::ranges::any_of(keys_by_figure(slot), [&](const auto& pair) {
                       return config.figures.contains(pair.second);
                   });
        }));
        if (key.name.starts_with("optimizer_memory.")) {
            key.needing(needs_training()).needing(needs_digital_matrix(config));
        }
    }
}

void resolve_parts(Config& config, const KeyTable& table, const std::vector<Setting>& settings,
                   const std::vector<LibrarySource>& sources) {
    std::optional<Library> library;
    if (!sources.empty()) {
        library.emplace(sources);
    }
    for (const PartSlot& slot : part_slots()) {
        const Setting* named = last_setting(settings, slot.key);
        if (named == nullptr || bare_name(named->value->text) == "none" ||
            (slot.tile_kind != nullptr && table.find("tile.kind")->text() != slot.tile_kind)) {
            continue;
        }
        const bool follows_device =
            named->key->name == "crossbar.part" && bare_name(named->value->text) == "auto";
        const std::string chosen = follows_device ? cell_of_device(config) : named->value->text;
        const auto part =
            (library ? *library : library.emplace(sources))
                .find(slot.kind, {Yaml::Kind::scalar, named->origin, chosen}, named->spelling);
        table.find(slot.key)->set({Yaml::Kind::scalar, {}, part->name}, {}, slot.key);
        if (!part->encoding.empty()) {
            adopt_encoding(*part, *named, last_setting(settings, "dac.encoding"), table);
        }
        for (const auto& [name, key] : keys_by_figure(slot)) {
            if (asks_for_built_in_law(key, *named, settings)) {
                continue;
            }
            const Setting* own = last_setting(settings, key);
            const bool is_given = own != nullptr && bare_name(own->value->text) != "auto";
            if (part->figures.contains(name) && !(is_given && own->rank >= named->rank)) {
                config.figures.emplace(key, part->figures.at(name));
                config.origins.erase(key);
            } else if (key == "crossbar.cell_energy" && is_given && own->rank < named->rank) {
                config.hardware.crossbar.cell_energy.reset();  // this cell draws V² × G × time
                config.origins.erase(key);
            } else if (key == "adc.conversion_time" && !is_given) {
                throw InputError(named->origin,
                                 fmt::format("{}: {} has no time of its own; give {}",
                                             named->spelling, in_quotes(part->name), key));
            }
        }
        if (follows_device) {
            adopt_device_figures(config);
        }
    }
    settle_kinds(config);  // a part may have chosen the DAC
    write_figures(config, table);
}

Config at_corner(const Config& config, Corner corner) {
    ResolvedKeys resolved(config);
    Config& moved = resolved.config();
    moved.corner = corner;
    write_figures(moved, resolved.table());
    for (TileType& type : moved.tile_types) {
        type.config = std::make_shared<const Config>(at_corner(*type.config, corner));
    }
    return moved;
}

std::optional<double> figure_at(const Config& config, const std::string& key,
                                const Variables& point, std::set<std::string>& warnings) {
    const auto figure = config.figures.find(key);
    if (figure == config.figures.end()) {
        return std::nullopt;
    }
    return figure->second.value(point, technology_of(config), config.corner, warnings);
}

Technology technology_of(const Config& config) {
    const Hardware& keys = config.hardware;
    return {keys.node ? std::optional(nanometres(*keys.node)) : std::nullopt, keys.supply};
}

Variables array_variables(const Config& config) {
    const CrossbarKeys& crossbar = config.hardware.crossbar;
    return {{"devices", crossbar.devices},
            {"read_voltage", crossbar.read_voltage},
            {"conductance_us", crossbar.conductance * 1e6},
            {"pitch_um", std::sqrt(crossbar.cell_area) * 1e6},
            {"input_bits", config.analog.forward.inp_bits}};
}

}  // namespace crosstile
