#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "sim/io/input_error.h"

namespace crosstile {

/// A parsed YAML node. Aliases share their anchor's node, and merge keys are already applied.
struct Yaml {
    using Pointer = std::shared_ptr<const Yaml>;
    enum class Kind { null, scalar, list, map };

    struct Entry {
        std::string key;
        Origin origin;
        Pointer value;
    };

    Kind kind = Kind::null;
    Origin origin;
    std::string text;
    std::vector<Pointer> items;
    std::vector<Entry> entries;

    /// The value under `key` in any letter case, or null.
    [[nodiscard]] const Yaml* find(const std::string& key) const;
    /// For messages: a scalar in quotes, or "a list", "a map" or "nothing".
    [[nodiscard]] std::string describe() const;
};

/// Every fault is an InputError with the file and line. A key given twice is one.
Yaml::Pointer parse_yaml(const std::string& text, const std::string& file);
Yaml::Pointer load_yaml_file(const std::filesystem::path& file);

/// Refuses a `version` entry of a format that this build does not know.
void check_format_version(const Yaml& version, int newest);

}  // namespace crosstile
