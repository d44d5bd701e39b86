#pragma once

#include <string>

#include "sim/config/config.h"

namespace crosstile {

/// Throws an InputError that names `key`, with the file and line that gave it.
[[noreturn]] inline void refuse_key(const Config& config, const std::string& key,
                                    const std::string& why) {
    throw InputError(config.origin_of(key), key + ": " + why);
}

inline void refuse_key_if(bool is_refused, const Config& config, const std::string& key,
                          const std::string& why) {
    if (is_refused) {
        refuse_key(config, key, why);
    }
}

}  // namespace crosstile
