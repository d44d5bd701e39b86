#pragma once

#include <cstdint>

namespace crosstile {

/// One end of a transfer.
struct Place {
    enum class Kind : std::uint8_t {
        registers,  ///< Of a cluster's tiles and core: data is used as it arrives.
        local_buffer,
        optimizer_memory,
        global_buffer,
        dram
    };

    Kind kind = Kind::registers;
    std::int64_t index = 0;  ///< The cluster; for the last two kinds, the chip.

    [[nodiscard]] bool is_in_cluster() const {
        return kind != Kind::global_buffer && kind != Kind::dram;
    }
    friend bool operator==(const Place& a, const Place& b) {
        return a.kind == b.kind && a.index == b.index;
    }
    friend bool operator!=(const Place& a, const Place& b) { return !(a == b); }
    friend bool operator<(const Place& a, const Place& b) {
        return a.kind != b.kind ? a.kind < b.kind : a.index < b.index;
    }
};

}  // namespace crosstile
