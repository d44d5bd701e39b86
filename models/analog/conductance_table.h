#pragma once

#include <cstddef>
#include <vector>

namespace crosstile {

/// In siemens.
struct ConductanceSpread {
    double mean = 0;
    double deviation = 0;
};

/// A place between two of a list's rising values.
struct GridPlace {
    std::size_t lower = 0;
    std::size_t upper = 0;
    double share = 0;  ///< Of the way from the one to the other.
};

/// Goes by the logarithm of time, or from a time of 0, by that of 1 s more. Beyond the ends it
/// gives the nearest.
GridPlace place_in_time(const std::vector<double>& times, double seconds);

/// A device's measured conductances, for every pair of some targets and some times.
class ConductanceTable {
public:
    /// Linear in the target; beyond the ends, the nearest.
    [[nodiscard]] ConductanceSpread at(double target, const GridPlace& time) const;

    std::vector<double> targets;             ///< Rising.
    std::vector<double> times;               ///< Rising.
    std::vector<ConductanceSpread> entries;  ///< By time, then by target.
};

}  // namespace crosstile
