#include <fmt/format.h>

#include <algorithm>

#include "sim/config/key_text.h"
#include "sim/config/parts.h"
#include "sim/config/resolved_keys.h"
#include "sim/config/settings.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

const Need* unmet_need(const Key& key, const RunOptions& options) {
    const auto unmet = std::find_if(key.needs.begin(), key.needs.end(),
                                    [&](const Need& need) { return !need.is_met(options); });
    return unmet == key.needs.end() ? nullptr : &*unmet;
}

std::string source_of(const Key& key, const KeyValue& by_default, const Config& config) {
    if (const auto figure = config.figures.find(key.name); figure != config.figures.end()) {
        return figure->second.source;
    }
    if (!key.source.empty() && key.value() == by_default) {
        return key.source;
    }
    const auto given = config.origins.find(key.name);
    if (given == config.origins.end()) {
        return "the default";
    }
    Origin origin = given->second;
    origin.file = std::filesystem::path(origin.file).filename().string();
    return "given in " + origin.text();
}

/// A rate's value, with the kinds of layer named unless all have the key's own.
std::string rate_text(const Key& key, ResolvedKeys& resolved, const Config& config,
                      const std::set<LayerKind>& kinds) {
    const std::string own = key.text();
    std::vector<std::string> values;
    bool differs = false;
    for (const LayerKind kind : kinds) {
        resolved.config().assume = config.rates_of(kind);
        differs = differs || key.text() != own;
        values.push_back(key.text() + " in " + layers_text(kind));
    }
    resolved.config().assume = config.assume;
    return differs && config.assumes_by_layer_kind ? joined(values) : own;
}

}  // namespace

std::vector<std::pair<std::string, KeyValue>> resolved_keys(const Config& config) {
    const ResolvedKeys resolved(config);
    std::vector<std::pair<std::string, KeyValue>> values;
    for (const Key& key : resolved.table().keys()) {
        if (key.is_modelled) {
            values.emplace_back(key.name, key.value());
        }
    }
    for (const LayerSetting& setting : config.layer_settings) {
        values.emplace_back(fmt::format("mapping.layers.{}.{}", setting.pattern, setting.field),
                            setting.value);
    }
    for (const TileType& type : config.tile_types) {
        const std::string prefix = "tile_types." + type.name + ".";
        values.emplace_back(prefix + "count",
                            type.count ? KeyValue(*type.count) : KeyValue(std::string("auto")));
        const ResolvedKeys own(*type.config);
        for (const std::string& key : type.keys) {
            values.emplace_back(prefix + key, own.table().find(lower_case(key))->value());
        }
    }
    return values;
}

std::vector<std::string> idle_key_warnings(const Config& config, const RunOptions& options) {
    const ResolvedKeys resolved(config);
    std::vector<std::string> warnings;
    std::set<std::string> used_by_types;
    for (const TileType& type : config.tile_types) {
        const ResolvedKeys own(*type.config);
        for (const auto& [name, origin] : type.config->origins) {
            const Need* need = unmet_need(*own.table().find(lower_case(name)), options);
            if (std::ranges::count(type.keys, name) == 0 && need == nullptr) {
                used_by_types.insert(name);
            } else if (std::ranges::count(type.keys, name) > 0 && need != nullptr) {
                warnings.push_back(
                    fmt::format("{}: tile_types.{}.{}: no effect in this run, without {}",
                                origin.text(), type.name, name, need->text));
            }
        }
    }
    std::map<std::string, std::vector<std::string>> keys_by_need;
    for (const auto& [name, origin] : config.origins) {
        const Key& key = *resolved.table().find(lower_case(name));
        const Need* need = used_by_types.contains(name) ? nullptr : unmet_need(key, options);
        // A shipped config serves every mode and task, so its idle keys are no news.
        if (key.is_modelled && need != nullptr && !is_shipped(origin)) {
            keys_by_need[need->text].push_back(name);
        }
    }
    for (const auto& [need, names] : keys_by_need) {
        warnings.push_back(fmt::format("{}: {}: no effect in this run, without {}",
                                       config.origin_of(names[0]).text(), joined(names), need));
    }
    return warnings;
}

std::vector<std::string> assumed_rate_lines(const Config& config, const RunOptions& options,
                                            const std::set<LayerKind>& kinds) {
    ResolvedKeys resolved(config);
    std::vector<std::string> lines;
    for (const Key& key : resolved.table().keys()) {
        if (key.name.starts_with("assume.") && key.name != "assume.by_layer_kind" &&
            unmet_need(key, options) == nullptr) {
            const std::string meaning = split_description(key.description).meaning;
            lines.push_back(fmt::format("{} = {}: {}", key.name,
                                        rate_text(key, resolved, config, kinds),
                                        lower_case(meaning.substr(0, 1)) + meaning.substr(1)));
        }
    }
    return lines;
}

std::map<std::string, Provenance> provenance_of(const Config& config, const RunOptions& options) {
    const ResolvedKeys resolved(config);
    std::map<std::string, Provenance> all;
    for (const Key& key : resolved.table().keys()) {
        if (key.is_modelled && unmet_need(key, options) == nullptr) {
            const auto figure = config.figures.find(key.name);
            const bool is_own = figure == config.figures.end();
            all[key.name] = {key.name, is_own ? key.text() : figure->second.description(),
                             is_own ? "" : figure->second.label,
                             source_of(key, resolved.default_of(key), config)};
        }
    }
    return all;
}

std::vector<std::string> assumed_cost_keys(const Config& config, const RunOptions& options) {
    const auto sources = provenance_of(config, options);
    const ResolvedKeys resolved(config);
    std::vector<std::string> names;
    for (const Key& key : resolved.table().keys()) {
        if (sources.contains(key.name) &&
            lower_case(sources.at(key.name).source).starts_with(Key::assumption)) {
            names.push_back(key.name);
        }
    }
    return names;
}

std::set<std::string> fitted_range_warnings(const Config& config, const RunOptions& options) {
    std::set<std::string> warnings;
    if (config.figure_warnings.empty()) {
        return warnings;
    }
    const ResolvedKeys resolved(config);
    for (const auto& [name, lines] : config.figure_warnings) {
        if (unmet_need(*resolved.table().find(name), options) == nullptr) {
            warnings.insert(lines.begin(), lines.end());
        }
    }
    return warnings;
}

std::vector<std::string> unscaled_cost_keys(const Config& config, const RunOptions& options) {
    std::vector<std::string> names;
    if (!config.hardware.node && !config.hardware.supply) {
        return names;
    }
    const ResolvedKeys resolved(config);
    for (const Key& key : resolved.table().keys()) {
        const KeyValue value = key.value();
        const bool is_cost = key.dimension == Dimension::energy ||
                             key.dimension == Dimension::area || key.dimension == Dimension::power;
        const bool is_charged = std::holds_alternative<double>(value) ? std::get<double>(value) > 0
                                                                      : key.name == "adc.area";
        const auto figure = config.figures.find(key.name);
        const bool stays = figure == config.figures.end()
                               ? is_charged
                               : figure->second.ignores(technology_of(config));
        if (is_cost && stays && unmet_need(key, options) == nullptr) {
            names.push_back(key.name);
        }
    }
    return names;
}

}  // namespace crosstile
