#include "sim/config/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/config/layer_controls.h"
#include "sim/config/tile_types.h"
#include "sim/io/files.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

constexpr int config_format = 1;

class SettingsReader {
public:
    explicit SettingsReader(const KeyTable& table) : table_(table) {}

    void read_file(const std::filesystem::path& file) {
        const Yaml::Pointer root = load_yaml_file(file);
        if (root->kind != Yaml::Kind::map) {
            throw InputError(root->origin,
                             "expected a map of config keys, got " + root->describe());
        }
        if (root->find("layers") != nullptr) {
            throw InputError(root->origin,
                             "expected a config, but this is a workload; the config comes first");
        }
        if (const Yaml* version = root->find("version")) {
            check_format_version(*version, config_format);
        }
        chain_.push_back(std::filesystem::weakly_canonical(file));
        if (const Yaml* base = root->find("extends")) {
            read_base(file, *base);
        }
        ++rank_;
        for (const Yaml::Entry& entry : root->entries) {
            if (lower_case(entry.key) != "extends" && lower_case(entry.key) != "version") {
                add(entry.key, entry.value, entry.origin);
            }
        }
    }

    void read_override(const std::string& text) {
        const Origin origin{"--set"};
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos) {
            throw InputError(origin, "expected KEY=VALUE, got " + in_quotes(text));
        }
        const std::string value(trimmed(text.substr(equals + 1)));
        ++rank_;
        add(std::string(trimmed(text.substr(0, equals))),
            value.starts_with('[') ? parse_yaml(value, origin.file) : scalar(value), origin);
    }

    /// Its keys override all others, and each other as their files do.
    void adopt_type(const std::string& name) {
        const int above = rank_;
        const std::size_t first = settings.size();
        for (const TypeSetting& setting : type_settings_) {
            if (setting.type == name) {
                rank_ = above + setting.rank;
                add(setting.key, setting.value, setting.origin);
            }
        }
        TileType& type = *std::ranges::find(tile_types, name, &TileType::name);
        for (std::size_t index = first; index < settings.size(); ++index) {
            type.keys.push_back(settings[index].key->name);
        }
    }

    std::vector<TileType> tile_types;
    std::vector<Setting> settings;
    std::vector<LayerSetting> layers;
    std::vector<LibrarySource> libraries;
    std::vector<std::string> assumptions;

private:
    void set_assumptions(const Yaml::Pointer& given, const Origin& origin) {
        assumptions.clear();
        for (const Yaml::Pointer& line :
             given->kind == Yaml::Kind::list ? given->items : std::vector{given}) {
            if (line->kind != Yaml::Kind::scalar) {
                throw InputError(
                    origin,
                    "assumptions: expected a sentence or a list of them, got " + line->describe());
            }
            assumptions.emplace_back(trimmed(line->text));
        }
    }
    void add_libraries(const Yaml& names, const Origin& origin) {
        std::vector<std::string> files;
        if (names.kind == Yaml::Kind::scalar) {
            files = split(names.text, ',');
        }
        for (const Yaml::Pointer& item : names.items) {
            files.push_back(item->text);
        }
        if (files.empty() || files.size() > limits::parts ||
            std::ranges::any_of(files, [](const auto& name) { return trimmed(name).empty(); })) {
            throw InputError(origin, "library: expected a file's name or a list of them, got " +
                                         names.describe());
        }
        const auto folder = origin.line > 0 ? std::filesystem::path(origin.file).parent_path() : "";
        for (const std::string& name : files) {
            std::error_code error;
            if (!std::filesystem::exists(folder / trimmed(name), error)) {
                throw InputError(origin, "library: cannot find " + in_quotes(trimmed(name)));
            }
            libraries.push_back({load_yaml_file(folder / trimmed(name)), rank_});
        }
    }
    static constexpr std::string_view per_layer = "mapping.layers.";

    void add_for_layers(const std::string& spelling, const Yaml& value, const Origin& origin) {
        const std::size_t dot = spelling.rfind('.');
        const LayerSetting setting{spelling.substr(per_layer.size(), dot - per_layer.size()),
                                   lower_case(spelling.substr(dot + 1)),
                                   lower_case(trimmed(value.text)), origin};
        if (dot >= per_layer.size() && find_layer_control(setting.field) != nullptr) {
            value_of_control(setting);  // finds a bad value even if something overrides it later
            layers.push_back(setting);
            return;
        }
        const bool is_placement = setting.field == "placement";
        if (dot >= per_layer.size() && setting.field == "tile") {
            layers.push_back(setting);  // the types are known only at the end
            return;
        }
        if (dot < per_layer.size() ||
            (!is_placement && setting.field != "adc_bits" && setting.field != "dac_bits")) {
            throw InputError(origin, in_quotes(spelling) +
                                         ": expected mapping.layers.NAME with placement, tile, "
                                         "adc_bits or dac_bits below it, or " +
                                         joined(layer_control_fields()));
        }
        const std::int64_t bits = parse_integer(setting.value).value_or(0);
        if (is_placement ? setting.value != "analog" && setting.value != "digital"
                         : bits < 2 || bits > 24) {
            throw InputError(origin, fmt::format("{}: expected {}, got {}", printable(spelling),
                                                 is_placement ? "analog or digital"
                                                              : "a whole number from 2 to 24",
                                                 value.describe()));
        }
        layers.push_back(setting);
    }
    static Yaml::Pointer scalar(const std::string& text) {
        return std::make_shared<Yaml>(Yaml{Yaml::Kind::scalar, {}, text});
    }

    void read_base(const std::filesystem::path& file, const Yaml& name) {
        if (name.kind != Yaml::Kind::scalar) {
            throw InputError(name.origin,
                             "extends: expected a file's name, got " + name.describe());
        }
        std::error_code error;
        for (const auto& base : {file.parent_path() / name.text, data_folder() / name.text,
                                 data_folder() / "configs" / name.text}) {
            if (!std::filesystem::exists(base, error)) {
                continue;
            }
            if (std::count(chain_.begin(), chain_.end(), std::filesystem::weakly_canonical(base)) >
                0) {
                throw InputError(
                    name.origin,
                    fmt::format("extends: {} leads back to this file: a cycle", name.describe()));
            }
            if (chain_.size() > limits::extends_depth) {
                throw InputError(name.origin,
                                 fmt::format("extends: deeper than the limit of {} files",
                                             limits::extends_depth));
            }
            read_file(base);
            return;
        }
        throw InputError(
            name.origin,
            fmt::format("extends: cannot find {} beside this file or among the shipped configs",
                        name.describe()));
    }

    void add(const std::string& spelling, const Yaml::Pointer& value, const Origin& origin) {
        std::string name = lower_case(spelling);
        if (name == "mapping.max_input_size" || name == "mapping.max_output_size") {
            name = name == "mapping.max_input_size" ? "tile.rows" : "tile.columns";
        }
        if (name == "library") {
            add_libraries(*value, origin);
        } else if (name == "assumptions") {
            set_assumptions(value, origin);
        } else if (name == "parts") {
            libraries.push_back({value, rank_});
        } else if (const Key* key = table_.find(name)) {
            record({key, spelling, value, origin, rank_});
        } else if (const auto precision = precision_key(name)) {
            record(
                {precision, spelling, precision_of_bits(spelling, *value, origin), origin, rank_});
        } else if (value->kind == Yaml::Kind::map && !value->entries.empty()) {
            for (const Yaml::Entry& entry : value->entries) {
                add(spelling + "." + entry.key, entry.value, entry.origin);
            }
        } else if (name.starts_with(per_layer)) {
            add_for_layers(spelling, *value, origin);
        } else if (name.starts_with(tile_types_prefix)) {
            if (auto setting = read_type_setting(spelling, value, origin, tile_types)) {
                setting->rank = rank_;
                type_settings_.push_back(std::move(*setting));
            }
        } else if (!is_section(name) && name != "tile_types") {
            refuse_unknown(spelling, origin);
        } else if (value->kind == Yaml::Kind::scalar || value->kind == Yaml::Kind::list) {
            throw InputError(origin, fmt::format("{}: expected keys below this section, got {}",
                                                 spelling, value->describe()));
        }
    }

    /// Each precision may be given in bits instead.
    [[nodiscard]] const Key* precision_key(const std::string& name) const {
        return name.ends_with("_precision_bits") ? table_.find(name.substr(0, name.size() - 5))
                                                 : nullptr;
    }

    static Yaml::Pointer precision_of_bits(const std::string& spelling, const Yaml& value,
                                           const Origin& origin) {
        const std::int64_t bits = parse_integer(value.text).value_or(0);
        if (bits < 1 || bits > 24) {
            throw InputError(origin, fmt::format("{}: expected a whole number from 1 to 24, got {}",
                                                 spelling, value.describe()));
        }
        return scalar(std::to_string((std::int64_t{1} << bits) - 1));
    }

    void record(const Setting& setting) {
        setting.apply();  // finds a bad value even if something overrides it later
        const KeyValue value = setting.key->value();
        for (const Setting& earlier : settings) {
            if (earlier.rank != rank_ || earlier.key != setting.key) {
                continue;
            }
            if (lower_case(earlier.spelling) == lower_case(setting.spelling)) {
                throw InputError(setting.origin,
                                 fmt::format("duplicate key {}, first given on line {}",
                                             in_quotes(setting.spelling), earlier.origin.line));
            }
            earlier.apply();
            if (earlier.key->value() != value) {
                throw InputError(
                    setting.origin,
                    fmt::format("{} disagrees with {} on line {}; they are one setting",
                                setting.spelling, earlier.spelling, earlier.origin.line));
            }
        }
        settings.push_back(setting);
    }

    [[nodiscard]] bool is_section(const std::string& name) const {
        return std::any_of(table_.keys().begin(), table_.keys().end(),
                           [&](const Key& key) { return key.name.starts_with(name + "."); });
    }

    [[noreturn]] void refuse_unknown(const std::string& spelling, const Origin& origin) const {
        std::vector<std::string> names{"extends", "version",     "library",
                                       "parts",   "assumptions", "tile_types"};
        for (const Key& key : table_.keys()) {
            names.push_back(key.name);
        }
        throw InputError(origin,
                         "unknown key " + in_quotes(spelling) + suggestion(spelling, names));
    }

    const KeyTable& table_;
    std::vector<std::filesystem::path> chain_;
    std::vector<TypeSetting> type_settings_;
    int rank_ = 0;
};

}  // namespace

GivenConfig read_config(const std::filesystem::path& file,
                        const std::vector<std::string>& overrides, const KeyTable& table,
                        const std::string& tile_type) {
    SettingsReader reader(table);
    reader.read_file(file);
    for (const std::string& text : overrides) {
        reader.read_override(text);
    }
    if (!tile_type.empty()) {
        reader.adopt_type(tile_type);
    }
    return {std::move(reader.settings), std::move(reader.layers), std::move(reader.libraries),
            std::move(reader.assumptions), std::move(reader.tile_types)};
}

bool is_shipped(const Origin& origin) {
    std::error_code error;
    const std::filesystem::path folder =
        std::filesystem::absolute(origin.file, error).parent_path();
    return origin.line > 0 &&
           (std::filesystem::equivalent(folder, data_folder() / "configs", error) ||
            std::filesystem::equivalent(folder, data_folder() / "configs" / "0.1", error));
}

const Setting* last_setting(const std::vector<Setting>& settings, const std::string& key) {
    const auto found = std::find_if(settings.rbegin(), settings.rend(),
                                    [&](const Setting& each) { return each.key->name == key; });
    return found == settings.rend() ? nullptr : &*found;
}

}  // namespace crosstile
