#pragma once

#include <set>

#include "sim/config/config.h"

namespace crosstile {

class KeyTable;
struct Setting;
struct LibrarySource;

/// Puts the figures of the parts that the config names in force, except where a key was given in
/// the same file as its part or later. `table` is bound to `config`.
void resolve_parts(Config& config, const KeyTable& table, const std::vector<Setting>& settings,
                   const std::vector<LibrarySource>& sources);

/// `config` with every figure that has a range, or an interval, at one end of it.
Config at_corner(const Config& config, Corner corner);

/// The figure in force for `key` at `point`, if a part gives one.
std::optional<double> figure_at(const Config& config, const std::string& key,
                                const Variables& point, std::set<std::string>& warnings);

Technology technology_of(const Config& config);

/// The variables of a cell's and a wire's laws that do not depend on the kind of read.
Variables array_variables(const Config& config);

}  // namespace crosstile
