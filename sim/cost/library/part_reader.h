#pragma once

#include <functional>

#include "sim/cost/library/part.h"
#include "sim/io/yaml.h"

namespace crosstile {

/// Finds the part of a kind that `name` names, or throws an InputError that starts with `label`.
using PartFinder = std::function<std::shared_ptr<const LibraryPart>(
    const std::string& kind, const Yaml& name, const std::string& label)>;

/// Throws InputError for a missing, unknown or contradictory entry.
LibraryPart read_part(const PartKind& kind, const Yaml::Entry& entry, const PartFinder& find);

}  // namespace crosstile
