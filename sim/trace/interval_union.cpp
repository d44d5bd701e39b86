#include "sim/trace/interval_union.h"

namespace crosstile {

void IntervalUnion::add_apart(Ticks begin, Ticks end) {
    if (begin > last_.end) {
        earlier_.push_back(last_);
        last_ = {begin, end};
        return;
    }
    auto stop = earlier_.end();
    while (stop != earlier_.begin() && (stop - 1)->begin > end) {
        --stop;
    }
    auto first = stop;
    for (; first != earlier_.begin() && (first - 1)->end >= begin; --first) {
        begin = std::min(begin, (first - 1)->begin);
        end = std::max(end, (first - 1)->end);
    }
    if (end >= last_.begin) {
        last_ = {begin, std::max(end, last_.end)};
        earlier_.erase(first, stop);
    } else if (first == stop) {
        earlier_.insert(first, {begin, end});
    } else {
        *first = {begin, end};
        earlier_.erase(first + 1, stop);
    }
}

void IntervalUnion::settle(Ticks now) {
    auto first = earlier_.begin();
    for (; first != earlier_.end() && first->end <= now; ++first) {
        settled_ += first->end - first->begin;
    }
    earlier_.erase(earlier_.begin(), first);
}

Ticks IntervalUnion::length() const {
    Ticks total = settled_ + last_.end - last_.begin;
    for (const Interval& interval : earlier_) {
        total += interval.end - interval.begin;
    }
    return total;
}

}  // namespace crosstile
