#pragma once

#include <cstdint>
#include <vector>

namespace crosstile {

/// Counts magnitudes in bins that are at most 1/64 of their value wide. It leaves out zeros.
class MagnitudeHistogram {
public:
    void add(const float* values, std::int64_t count, float divisor);
    void add(const MagnitudeHistogram& other);
    /// The magnitude that `percent` of them do not exceed; 0 if there are none.
    [[nodiscard]] float percentile(double percent) const;

private:
    std::vector<std::int64_t> counts_;
};

}  // namespace crosstile
