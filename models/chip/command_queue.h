#pragma once

#include <algorithm>
#include <vector>

#include "models/chip/command.h"

namespace crosstile {

/// Commands by the time of their next move, and within an instant by their tags. Most of a run's
/// time would go into one heap with that order, so later instants are kept apart, by time alone.
class CommandQueue {
public:
    [[nodiscard]] bool empty() const { return present_.empty() && later_.empty(); }
    [[nodiscard]] Ticks next_time() const { return present_.empty() ? later_[0].time : instant_; }

    /// `time` must not be before that of the last command taken.
    void push(Ticks time, Command& command) {
        if (time == instant_) {
            present_.emplace_back(command);
            std::push_heap(present_.begin(), present_.end());
            return;
        }
        later_.emplace_back();
        raise(later_.size() - 1, {time, &command});
    }

    Command& pop() {
        if (present_.empty()) {
            instant_ = later_[0].time;
            Command& first = pop_later();
            if (later_.empty() || later_[0].time != instant_) {
                return first;
            }
            push(instant_, first);
            while (!later_.empty() && later_[0].time == instant_) {
                push(instant_, pop_later());
            }
        }
        std::pop_heap(present_.begin(), present_.end());
        Command& command = *present_.back().command;
        present_.pop_back();
        return command;
    }

private:
    struct Timed {
        Ticks time;
        Command* command;
    };

    struct Ranked {
        /// The start of the order, so that most comparisons need not look at the command.
        std::uint64_t rank;
        std::uint64_t subrank;
        Command* command;

        // What ends at an instant goes first, since it may start requests that compete at that
        // instant. A field that is too large for its bits saturates with those after it, and the
        // whole tag decides.
        explicit Ranked(Command& waiting) : command(&waiting) {
            const Tag& tag = waiting.envelope.tag;
            const auto step = static_cast<std::uint64_t>(tag.step);
            const auto burst = static_cast<std::uint64_t>(tag.burst);
            const bool fits = step >> 40U == 0 && tag.layer >> 20U == 0;
            rank = (waiting.next == waiting.end ? 0 : std::uint64_t{1} << 63U) |
                   (fits ? step << 22U | std::uint64_t{tag.layer} << 2U |
                               static_cast<std::uint64_t>(tag.phase)
                         : UINT64_MAX >> 1U);
            subrank = fits && burst >> 22U == 0 && tag.source >> 42U == 0
                          ? burst << 42U | tag.source
                          : UINT64_MAX;
        }

        // A heap gives its greatest entry first, so "less" means "later".
        bool operator<(const Ranked& other) const {
            if (rank != other.rank) {
                return rank > other.rank;
            }
            return subrank != other.subrank ? subrank > other.subrank
                                            : other.command->envelope.tag < command->envelope.tag;
        }
    };

    void raise(std::size_t hole, Timed entry) {
        for (; hole > 0 && later_[(hole - 1) / 2].time > entry.time; hole = (hole - 1) / 2) {
            later_[hole] = later_[(hole - 1) / 2];
        }
        later_[hole] = entry;
    }

    // Unlike std::pop_heap, it picks each child without a branch that nothing could predict.
    Command& pop_later() {
        Timed* heap = later_.data();
        Command& first = *heap[0].command;
        const std::size_t last = later_.size() - 1;
        std::size_t hole = 0;
        for (std::size_t child = 1; child < last; child = 2 * hole + 1) {
            child += static_cast<std::size_t>(heap[child + 1].time < heap[child].time);
            heap[hole] = heap[child];
            hole = child;
        }
        raise(hole, heap[last]);
        later_.pop_back();
        return first;
    }

    Ticks instant_ = 0;
    std::vector<Ranked> present_;
    std::vector<Timed> later_;
};

}  // namespace crosstile
