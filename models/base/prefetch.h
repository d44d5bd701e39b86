#pragma once

#include <cstddef>

namespace crosstile {

/// Asks the processor to bring `Bytes` bytes from `begin` on into its cache.
template <std::size_t Bytes = 1>
void prefetch(const void* begin) {
#pragma GCC unroll 16
    for (std::size_t offset = 0; offset < Bytes; offset += 64) {
        __builtin_prefetch(static_cast<const char*>(begin) + offset);
    }
}

}  // namespace crosstile
