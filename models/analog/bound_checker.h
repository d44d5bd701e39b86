#pragma once

#include <cstdint>

namespace crosstile {

struct BoundCheck {
    std::int32_t clipped = 0;   ///< Outputs that were strictly beyond the bound, on either side.
    bool is_saturated = false;  ///< The read should be tried again with a smaller input.
    std::int32_t cycles = 0;    ///< Of the manager's clock; at least 1.
};

/// Stands in for the bound manager's check of the ADCs' outputs, as a block of RTL does. It keeps
/// nothing from one vector to the next, so one serves every tile.
class BoundChecker {
public:
    virtual ~BoundChecker() = default;

    /// Clips `outputs` to plus and minus `bound`. One above it saturates the read, and so does one
    /// below it if `tests_negative`.
    virtual BoundCheck check(float* outputs, std::int64_t count, float bound,
                             bool tests_negative) = 0;
};

}  // namespace crosstile
