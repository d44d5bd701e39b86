#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/yaml.h"
#include "sim/config/key.h"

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

/// The settings of a file's bases, of the file and of the overrides, in that order.
std::vector<Setting> read_settings(const std::filesystem::path& file,
                                   const std::vector<std::string>& overrides, const KeyTable& table,
                                   std::vector<LayerSetting>& layers);

}  // namespace crosstile
