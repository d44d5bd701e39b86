#pragma once

#include <memory>
#include <vector>

#include "sim/network/graph/reach.h"

namespace crosstile {

/// A Reach, summed up. Each function takes a number of firings, counted through all samples, and
/// grows with it.
class ReachTable {
public:
    ReachTable(const Reach& reach, std::int64_t firings, std::int64_t vectors, std::int64_t width,
               bool is_reversed);

    /// The vectors that must exist, or have room, for so many firings to run.
    [[nodiscard]] std::int64_t needed(std::int64_t firings) const {
        return at(&Row::needed, firings);
    }
    /// The vectors that no later firing uses.
    [[nodiscard]] std::int64_t passed(std::int64_t firings) const {
        return at(&Row::passed, firings);
    }
    [[nodiscard]] std::int64_t words(std::int64_t firings) const {
        return !rows_ ? firings * words_per_firing_ : at(&Row::words, firings);
    }

    /// Lets a held span be read once for every `window` firings that share it.
    void hold_for(std::int64_t window);

    [[nodiscard]] std::int64_t words_per_firing() const { return words_per_firing_; }  ///< At most.
    [[nodiscard]] std::int64_t widest_span() const { return widest_span_; }
    /// Whether some word is used more than once.
    [[nodiscard]] bool overlaps() const { return words(firings_) > sample_words_; }
    [[nodiscard]] bool is_held() const { return is_held_; }

private:
    struct Row {
        std::int64_t needed = 0;
        std::int64_t passed = 0;
        std::int64_t words = 0;
    };

    [[nodiscard]] std::int64_t at(std::int64_t Row::*field, std::int64_t firings) const {
        if (!rows_) {
            return firings;
        }
        return firings / firings_ * (rows_->back().*field) +
               (*rows_)[static_cast<std::size_t>(firings % firings_)].*field;
    }

    std::int64_t firings_;
    std::int64_t sample_words_;
    std::int64_t words_per_firing_;
    std::int64_t widest_span_ = 1;
    bool is_held_;
    /// After each firing of a sample; null if firing i uses vector i. Copies share them.
    std::shared_ptr<const std::vector<Row>> rows_;
    std::vector<bool> repeats_span_;
};

}  // namespace crosstile
