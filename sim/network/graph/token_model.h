#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/base/arithmetic.h"
#include "sim/io/input_error.h"

// A language model's graph is for one token, so each sample is one token of one sequence.

namespace crosstile {

struct Token {
    std::int64_t sequence = 0;
    std::int64_t position = 0;
};

/// The keys and values that an attention keeps of each position.
struct CacheShape {
    std::int64_t heads = 1;  ///< Of the queries. Consecutive ones share a key head.
    std::int64_t key_heads = 1;
    std::int64_t key_width = 1;  ///< Of one head.
    std::int64_t value_width = 1;
    std::optional<std::int64_t> window;  ///< A query sees so many positions, its own among them.

    [[nodiscard]] std::int64_t words_per_head() const { return key_width + value_width; }
    [[nodiscard]] std::int64_t positions_kept(std::int64_t length) const {
        return std::min(length, window.value_or(length));
    }
    [[nodiscard]] Range seen_from(std::int64_t position) const {
        return {position + 1 - positions_kept(position + 1), position + 1};
    }
};

/// Experts among which a router chooses for each token.
struct Mixture {
    std::int64_t experts = 1;
    std::int64_t chosen = 1;
    /// The layer whose last node gives a weight for each expert, which is 0 if it is not chosen.
    std::size_t choice = 0;
};

struct Expert {
    std::size_t mixture = 0;
    std::int64_t number = 0;

    auto operator<=>(const Expert&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// What a run does with each of its sequences.
struct Generation {
    std::int64_t past = 0;    ///< Positions that are in the cache when it starts.
    std::int64_t prompt = 0;  ///< Tokens of the prefill, if it has one.
    std::int64_t passes = 1;  ///< Of one token each, after the prefill.
    bool scores_prompt =
        false;  ///< The head takes every position of the prompt, not just the last.

    [[nodiscard]] std::int64_t length() const { return past + prompt + passes; }
};

struct TokenModel {
    std::optional<std::int64_t> context;  ///< The most positions that the model allows.
    Origin context_origin;
    std::vector<Mixture> mixtures;
    Generation generation;
};

}  // namespace crosstile
