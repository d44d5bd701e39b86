#pragma once

#include "sim/compile/geography.h"
#include "sim/compile/program.h"

namespace crosstile {

/// What is taken of each memory, in each of the levels that take turns in it.
class MemoryRoom {
public:
    MemoryRoom(const Target& target, std::int64_t levels);

    [[nodiscard]] Range all_levels() const { return {0, levels_}; }
    [[nodiscard]] std::int64_t left(const Place& place, Range levels) const;
    /// Whether or not it fits.
    void add(const Place& place, std::int64_t bytes, Range levels);
    bool take(const Place& place, std::int64_t bytes, Range levels);

    /// The memories on the chip in which a cluster may keep something, cheapest first.
    [[nodiscard]] const std::vector<Place>& places_near(std::int64_t cluster) const;
    /// Each memory at its fullest.
    [[nodiscard]] MemoryShare peaks() const;

private:
    const Target& target_;
    Geography geography_;
    std::int64_t levels_;
    std::map<Place, std::vector<std::int64_t>> used_;
    mutable std::map<std::int64_t, std::vector<Place>> near_;
};

}  // namespace crosstile
