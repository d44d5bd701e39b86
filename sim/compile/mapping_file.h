#pragma once

#include <filesystem>

#include "sim/compile/program.h"

// Mappings as YAML. docs/mapping.md gives the format.

namespace crosstile {

std::string mapping_text(const Target& target);

/// What the file leaves out follows the config's rules. Throws InputError, with the line.
Mapping load_mapping(const std::filesystem::path& file, const MappingProblem& problem);

/// By node: its layer's name, with its number after a # if it is not the layer's first. Empty for
/// a node that does no work.
std::vector<std::string> entry_names(const Graph& graph);

inline constexpr int mapping_format = 1;

}  // namespace crosstile
