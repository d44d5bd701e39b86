#include "models/chip/command_queue.h"

namespace crosstile {

void CommandQueue::Line::sort() {
    const auto fresh = entries_.begin() + static_cast<std::ptrdiff_t>(sorted_);
    std::sort(fresh, entries_.end());
    if (sorted_ > 0 && *fresh < *(fresh - 1)) {
        std::inplace_merge(std::upper_bound(entries_.begin(), fresh, *fresh), fresh,
                           entries_.end());
    }
}

Command* CommandQueue::begin_next_instant() {
    const unsigned index = first_bucket();
    const Bucket bucket = std::exchange(buckets_[index], {});
    const unsigned place = index / digits;
    used_digits_[place] &= used_digits_[place] - 1;
    used_places_ &= ~(static_cast<std::uint64_t>(used_digits_[place] == 0) << place);
    instant_ = bucket.earliest;
    if (Waiting& first = waiting_[bucket.first]; first.next == none) {
        first.next = std::exchange(spare_, bucket.first);
        return first.ranked.command;
    }
    for (std::uint32_t entry = bucket.first, next = 0; entry != none; entry = next) {
        Waiting& waiting = waiting_[entry];
        next = waiting.next;
        if (place <= 1) {  // it is due within nanoseconds
            waiting.ranked.command->prefetch();
        }
        if (waiting.time == instant_) {
            (waiting.ranked.ends() ? ending_ : moving_).add(waiting.ranked);
            waiting.next = std::exchange(spare_, entry);
        } else {
            file(entry);
        }
    }
    return nullptr;
}

}  // namespace crosstile
