#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/config/key.h"
#include "sim/cost/library/library.h"
#include "sim/io/yaml.h"

namespace crosstile {

/// One key as a user gave it.
struct Setting {
    const Key* key = nullptr;
    std::string spelling;
    Yaml::Pointer value;
    Origin origin;
    int rank = 0;  ///< The same within a file; higher for what overrides.

    void apply() const { key->set(*value, origin, spelling); }
};

/// What a file's bases, the file and the overrides say, in that order.
struct GivenConfig {
    std::vector<Setting> settings;
    std::vector<LayerSetting> layers;
    std::vector<LibrarySource> libraries;
    std::vector<std::string> assumptions;
    std::vector<TileType> tile_types;  ///< Without their configs.
};

/// With a `tile_type`, that entry's keys come last among the settings.
GivenConfig read_config(const std::filesystem::path& file,
                        const std::vector<std::string>& overrides, const KeyTable& table,
                        const std::string& tile_type = "");

/// Whether it is a line of one of the shipped configs.
bool is_shipped(const Origin& origin);

/// Whether it is a line of a shipped base.yaml.
inline bool is_of_default_chip(const Origin& origin) {
    return is_shipped(origin) && std::filesystem::path(origin.file).filename() == "base.yaml";
}

/// The one that counts for a key, or null.
const Setting* last_setting(const std::vector<Setting>& settings, const std::string& key);

}  // namespace crosstile
