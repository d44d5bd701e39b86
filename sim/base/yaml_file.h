#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>

#include "sim/base/input_error.h"

namespace crosstile {

/// Parses a YAML file. Every fault is an InputError with the file and line.
YAML::Node load_yaml_file(const std::filesystem::path& file);

Origin origin_of(const std::filesystem::path& file, const YAML::Node& node);

}  // namespace crosstile
