#pragma once

#include <string>

#include "sim/config/key.h"

// What the manual says of a key beside its range.

namespace crosstile {

struct KeyText {
    std::string meaning;
    std::string unit;
};

/// The description of a plain number ends in its unit, as in "ADCs of one array. Unit: ADCs."
KeyText split_description(const std::string& description);

/// The unit of a value that is written without one. Empty for a flag, a choice or a file.
std::string unit_of(const Key& key);

/// Where the key's default comes from. Empty if nothing says so.
std::string origin_of_default(const Key& key);

}  // namespace crosstile
