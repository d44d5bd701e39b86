#pragma once

#include <algorithm>
#include <vector>

#include "models/base/probe.h"

namespace crosstile {

/// The time covered by intervals that arrive in any order. It keeps only those that a later one
/// could still overlap.
class IntervalUnion {
public:
    void add(Ticks begin, Ticks end) {
        if (begin >= last_.begin && begin <= last_.end) {
            last_.end = std::max(last_.end, end);  // by far the most common
        } else {
            add_apart(begin, end);
        }
    }

    [[nodiscard]] bool is_crowded() const { return earlier_.size() > 15; }
    /// No interval that is still to come begins before `now`.
    void settle(Ticks now);
    [[nodiscard]] Ticks length() const;

private:
    struct Interval {
        Ticks begin = 0;
        Ticks end = 0;
    };

    void add_apart(Ticks begin, Ticks end);

    Interval last_;
    std::vector<Interval> earlier_;
    Ticks settled_ = 0;
};

}  // namespace crosstile
