#pragma once

#include "models/analog/assumed_activity.h"

namespace crosstile {

/// Sums the measured activity of one block for one actor.
class ActivitySums {
public:
    void add(const std::vector<ReadActivity>& reads);
    /// It must hold no refreshes.
    void add(const UpdateActivity& updates);

    [[nodiscard]] BulkActivity bulk() const;

private:
    std::vector<std::int64_t> reads_;  ///< By attempts.
    double load_ = 0.0;
    std::int64_t clipped_ = 0;
    BulkActivity::Trains updates_;
    BulkActivity::Trains writes_;
};

}  // namespace crosstile
