#include "sim/config/tile_types.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

bool is_of_whole_chip(const std::string& key) {
    const auto is_among = [&key](const char* prefixes) {
        return std::ranges::any_of(split(prefixes, ' '), [&key](const std::string& prefix) {
            return key.starts_with(prefix);
        });
    };
    return is_among(
               "system. chip. cluster. digital. buffer. optimizer_memory. dram. dma. noc. link. "
               "power. technology. simulation. optimizer. calibration. drift. mapping. endurance. "
               "digital_optimizer. loss. augmentation. modifier. clip. remap. pre_post. "
               "assume. programming.weight_bits tile_types library parts assumptions") &&
           !is_among("mapping.weight_ mapping.slice_ mapping.max_");
}

TileType& type_named(const std::string& name, const Origin& origin, std::vector<TileType>& types) {
    if (const auto known = std::ranges::find(types, name, &TileType::name); known != types.end()) {
        return *known;
    }
    if (name.empty() || name == "default" || name == "cores" ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
        throw InputError(origin,
                         "tile_types: expected a name of letters, digits, _ and -, other than "
                         "default and cores, got " +
                             in_quotes(name));
    }
    if (types.size() == limits::tile_types) {
        throw InputError(origin,
                         fmt::format("tile_types: more than the limit of {}", limits::tile_types));
    }
    return types.emplace_back(TileType{.name = name, .origin = origin});
}

}  // namespace

std::optional<TypeSetting> read_type_setting(const std::string& spelling,
                                             const Yaml::Pointer& value, const Origin& origin,
                                             std::vector<TileType>& types) {
    const std::string path = lower_case(spelling.substr(tile_types_prefix.size()));
    const std::size_t dot = path.find('.');
    if (dot == std::string::npos) {
        throw InputError(origin, fmt::format("{}: expected count or a tile's keys below it, got {}",
                                             printable(spelling), value->describe()));
    }
    TileType& type = type_named(path.substr(0, dot), origin, types);
    const std::string key = path.substr(dot + 1);
    if (key == "count") {
        type.count = parse_integer(value->text);
        type.origin = origin;
        if (bare_name(value->text) != "auto" && (type.count < 1 || type.count > limits::tiles)) {
            throw InputError(
                origin, fmt::format("{}: expected a whole number from 1 to {}, or auto, got {}",
                                    printable(spelling), limits::tiles, value->describe()));
        }
        return std::nullopt;
    }
    if (is_of_whole_chip(key)) {
        throw InputError(origin, fmt::format("{}: {} belongs to the whole chip, not to a tile",
                                             printable(spelling), printable(key)));
    }
    return TypeSetting{type.name, key, value, origin};
}

}  // namespace crosstile
