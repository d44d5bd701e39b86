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
        if (!open_.empty() && begin >= open_.back().begin && begin <= open_.back().end) {
            open_.back().end = std::max(open_.back().end, end);  // by far the most common
            return;
        }
        auto last = open_.end();
        while (last != open_.begin() && (last - 1)->begin > end) {
            --last;
        }
        auto first = last;
        for (; first != open_.begin() && (first - 1)->end >= begin; --first) {
            begin = std::min(begin, (first - 1)->begin);
            end = std::max(end, (first - 1)->end);
        }
        if (first == last) {
            open_.insert(first, {begin, end});
        } else {
            *first = {begin, end};
            open_.erase(first + 1, last);
        }
    }

    [[nodiscard]] bool is_crowded() const { return open_.size() > 16; }

    /// No interval that is still to come begins before `now`.
    void settle(Ticks now) {
        auto first = open_.begin();
        for (; first != open_.end() && first->end <= now; ++first) {
            settled_ += first->end - first->begin;
        }
        open_.erase(open_.begin(), first);
    }

    [[nodiscard]] Ticks length() const {
        Ticks total = settled_;
        for (const Interval& interval : open_) {
            total += interval.end - interval.begin;
        }
        return total;
    }

private:
    struct Interval {
        Ticks begin;
        Ticks end;
    };

    std::vector<Interval> open_;
    Ticks settled_ = 0;
};

}  // namespace crosstile
