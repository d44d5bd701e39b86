#pragma once

#include <string>

#include "sim/io/input_error.h"

namespace crosstile {

struct MemoryNeed {
    double used = 0;      ///< Bytes that will be written.
    double reserved = 0;  ///< Further bytes that take only address space.
};

/// Throws InputError if this process cannot get so much more, by the computer's memory and swap,
/// its control group's limit or its own. The message is "`subject` needs about ...`advice`".
void require_memory(const MemoryNeed& need, const Origin& origin, const std::string& subject,
                    const std::string& advice = "");

}  // namespace crosstile
