#pragma once

#include <map>

#include "sim/compile/program.h"

namespace crosstile {

/// Chooses each actor's window, so that its firings in flight have room in the local buffers.
/// Returns the bytes that this takes, by cluster. Throws InputError if one firing each is too many.
std::map<std::int64_t, std::int64_t> choose_windows(const Target& target, Program& program,
                                                    bool is_frugal);

inline std::int64_t bytes_of(std::int64_t words, const MachineSpec& spec) {
    return ceil_div(words * spec.word_bits, 8);
}

}  // namespace crosstile
