#pragma once

#include "sim/config/config.h"
#include "sim/io/yaml.h"

namespace crosstile {

inline constexpr std::string_view tile_types_prefix = "tile_types.";

/// A key below `tile_types.NAME`.
struct TypeSetting {
    std::string type;
    std::string key;
    Yaml::Pointer value;
    Origin origin;
    int rank = 0;
};

/// Notes the type in `types`. Returns nothing for its `count`, and throws InputError for a key that
/// belongs to the whole chip.
std::optional<TypeSetting> read_type_setting(const std::string& spelling,
                                             const Yaml::Pointer& value, const Origin& origin,
                                             std::vector<TileType>& types);

}  // namespace crosstile
