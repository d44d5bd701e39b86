#pragma once

#include <random>

#include "sim/compile/search/demand.h"

namespace crosstile {

/// Its numbers are the same on every platform, unlike those of the standard distributions.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : bits_(seed) {}

    std::size_t below(std::size_t count) { return bits_() % count; }
    double share() { return static_cast<double>(bits_() >> 11U) * 0x1p-53; }

private:
    std::mt19937_64 bits_;
};

std::vector<std::int64_t> clusters_of_part(const Mapping& mapping);

/// Swaps what whole clusters hold, by simulated annealing, to shorten the routes of `traffic` and
/// to even out the links' loads. Only clusters of one chip with the same tiles are swapped.
Mapping rearranged(const Mapping& mapping, const Traffic& traffic, std::int64_t swaps, Dice& dice);

}  // namespace crosstile
