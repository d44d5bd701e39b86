#pragma once

#include "sim/compile/program.h"
#include "sim/report/json_report.h"

// What profiles and checkpoints record of the run that made them.

namespace crosstile {

/// The format, the workload's matrices and every config key.
Json identity_of(const Target& target, const std::string& format, int version);

/// Throws InputError unless `stored` is of this format, in a known version, for the same matrices.
void check_identity(const Json& stored, const Json& own, const std::string& file);

struct KeyChange {
    std::string key;
    std::string text;  ///< "adc.bits was 9 and is 6".
};

/// Keys that only one side has are of another release, and are no change.
std::vector<KeyChange> changed_keys(const Json& stored, const Json& own);

/// `prefixes` are separated by spaces.
bool starts_with_any(const std::string& key, const std::string& prefixes);

}  // namespace crosstile
