#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "models/chip/command.h"

namespace crosstile {

/// Commands by the time of their next move, and within an instant by their tags.
///
/// A heap with that order would take much of a run's time. So later commands wait in a radix queue:
/// unsorted, in a bucket for the first digit in which their time differs from the present instant.
/// Only the commands of one instant are ever sorted.
class CommandQueue {
public:
    [[nodiscard]] bool empty() const { return !has_present() && used_places_ == 0; }
    [[nodiscard]] Ticks next_time() const {
        return has_present() ? instant_ : buckets_[first_bucket()].earliest;
    }

    /// `time` must not be before that of the last command taken.
    void push(Ticks time, Command& command) {
        if (time == instant_) {
            (command.next == command.end ? ending_ : moving_).add(command);
            return;
        }
        if (spare_ == none) {
            spare_ = static_cast<std::uint32_t>(waiting_.size());
            waiting_.push_back({time, none, Ranked(command)});
        }
        const std::uint32_t entry = std::exchange(spare_, waiting_[spare_].next);
        waiting_[entry].time = time;
        waiting_[entry].ranked = Ranked(command);
        file(entry);
    }

    Command& pop() {
        if (!has_present()) {
            if (Command* alone = begin_next_instant()) {
                return *alone;
            }
        }
        // What ends at an instant goes first, since it may start requests that compete at that
        // instant.
        return ending_.empty() ? moving_.pop() : ending_.pop();
    }

    /// The command that will probably be taken after so many others, or null if that is not known.
    [[nodiscard]] const Command* peek(std::size_t others) const {
        return ending_.empty() ? moving_.peek(others) : ending_.peek(others);
    }

private:
    static constexpr unsigned digit_bits = 6;
    static constexpr unsigned digits = 1U << digit_bits;
    static constexpr unsigned places = 64 / digit_bits + 1;
    static constexpr std::uint32_t none = UINT32_MAX;

    struct Ranked {
        /// The start of the order, so that most comparisons need not look at the command.
        std::uint64_t rank;
        std::uint64_t subrank;
        Command* command;

        // A field that is too large for its bits saturates with those after it, and the whole tag
        // decides.
        explicit Ranked(Command& waiting) : command(&waiting) {
            const Tag& tag = waiting.envelope.tag;
            const auto step = static_cast<std::uint64_t>(tag.step);
            const auto burst = static_cast<std::uint64_t>(tag.burst);
            const std::uint64_t stage =
                std::uint64_t{tag.layer} << 2U | static_cast<std::uint64_t>(tag.phase);
            rank =
                (waiting.next == waiting.end ? 0 : std::uint64_t{1} << 63U) |
                (step >> 40U == 0 ? step << 22U | std::min<std::uint64_t>(stage, UINT64_MAX >> 42U)
                                  : UINT64_MAX >> 1U);
            subrank = (step >> 40U | stage >> 22U | burst >> 22U) == 0
                          ? burst << 42U | std::min<std::uint64_t>(tag.source, UINT64_MAX >> 22U)
                          : UINT64_MAX;
        }

        [[nodiscard]] bool ends() const { return rank >> 63U == 0; }
        // The next command is taken from the back, so "less" means "later".
        bool operator<(const Ranked& other) const {
            if (rank != other.rank) {
                return rank > other.rank;
            }
            return subrank != other.subrank ? subrank > other.subrank
                                            : other.command->envelope.tag < command->envelope.tag;
        }
    };

    /// Commands of the present instant. They are sorted when one is wanted.
    class Line {
    public:
        [[nodiscard]] bool empty() const { return entries_.empty(); }
        void add(Command& command) { entries_.emplace_back(command); }
        void add(const Ranked& entry) { entries_.push_back(entry); }
        [[nodiscard]] const Command* peek(std::size_t others) const {
            return others < sorted_ ? entries_[sorted_ - 1 - others].command : nullptr;
        }
        Command& pop() {
            if (sorted_ < entries_.size() && entries_.size() > 1) {
                sort();
            }
            Command& command = *entries_.back().command;
            entries_.pop_back();
            sorted_ = entries_.size();
            return command;
        }

    private:
        void sort();

        std::vector<Ranked> entries_;
        std::size_t sorted_ = 0;
    };

    struct Waiting {
        Ticks time;
        std::uint32_t next;  ///< In its bucket, or among the spare entries.
        Ranked ranked;
    };

    struct Bucket {
        Ticks earliest = UINT64_MAX;
        std::uint32_t first = none;
    };

    [[nodiscard]] bool has_present() const { return !ending_.empty() || !moving_.empty(); }

    [[nodiscard]] unsigned first_bucket() const {
        const auto place = static_cast<unsigned>(__builtin_ctzll(used_places_));
        return place * digits + static_cast<unsigned>(__builtin_ctzll(used_digits_[place]));
    }

    void file(std::uint32_t entry) {
        const Ticks time = waiting_[entry].time;
        const unsigned place =
            static_cast<unsigned>(63 - __builtin_clzll(time ^ instant_)) / digit_bits;
        const auto digit = static_cast<unsigned>(time >> (place * digit_bits)) % digits;
        Bucket& bucket = buckets_[place * digits + digit];
        waiting_[entry].next = std::exchange(bucket.first, entry);
        bucket.earliest = std::min(bucket.earliest, time);
        used_digits_[place] |= std::uint64_t{1} << digit;
        used_places_ |= std::uint64_t{1} << place;
    }

    /// Empties the first bucket into the present and into finer buckets. If it held one command
    /// alone, returns that.
    Command* begin_next_instant();

    Ticks instant_ = 0;
    Line ending_;
    Line moving_;
    std::vector<Waiting> waiting_;
    std::uint32_t spare_ = none;
    std::uint64_t used_places_ = 0;  ///< A bit for each, as below.
    std::array<std::uint64_t, places> used_digits_{};
    std::array<Bucket, std::size_t{places} * digits> buckets_;
};

}  // namespace crosstile
