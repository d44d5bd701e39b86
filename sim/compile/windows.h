#pragma once

#include "sim/compile/program.h"

namespace crosstile {

/// Chooses each actor's window, so that its firings in flight have room in the local buffers.
/// Notes what this takes in `window_room`. Throws InputError if one firing each is too many.
void choose_windows(const Target& target, Program& program, bool is_frugal);

inline std::int64_t bytes_of(std::int64_t words, const MachineSpec& spec) {
    return ceil_div(words * spec.word_bits, 8);
}

}  // namespace crosstile
