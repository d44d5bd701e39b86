#pragma once

#include <map>

#include "sim/compile/program.h"
#include "sim/compile/routing.h"

namespace crosstile {

/// Tokens of one sequence that attention takes together.
struct Round {
    std::int64_t sequence = 0;
    Range positions;
};

/// Which token each sample of a job is, and so what its firings have to do.
class TokenWork {
public:
    /// Some firings of an actor, counted among those that have work.
    struct Active {
        Range firings;
        std::int64_t first_in_step = 0;
    };

    /// A prefill is one step. In decoding, each step has a round for every sequence.
    TokenWork(const Generation& generation, const Routing& routing, std::vector<Round> rounds,
              std::int64_t steps);

    [[nodiscard]] const std::vector<Round>& rounds() const { return rounds_; }
    [[nodiscard]] std::int64_t tokens() const { return first_samples_.back(); }
    [[nodiscard]] std::int64_t steps() const { return steps_; }
    [[nodiscard]] std::int64_t batch() const { return tokens() / steps_; }
    [[nodiscard]] const Round& round_of(std::int64_t sample) const;
    /// The most samples, up to these, that make whole rounds.
    [[nodiscard]] std::int64_t last_boundary(std::int64_t samples) const;

    /// `each` is an actor's firings for one sample.
    Active active(const Gate& gate, Range firings, std::int64_t each);
    /// For what happens once in each step that has such a token.
    Active active_steps(const Gate& gate, Range steps);

    /// Above 1, so many rounds' keys and values go to a site of the cache in one move.
    std::int64_t rounds_per_append = 1;

    /// Of the commands that were sent.
    std::int64_t cache_read_bytes = 0;
    std::int64_t cache_written_bytes = 0;
    void note_moved(const Amount& amount, std::int64_t bytes);

private:
    /// The samples, and the steps, that pass a gate before each one.
    struct Passed {
        std::vector<std::int32_t> samples{0};
        std::vector<std::int32_t> steps{0};
    };

    const Passed& passed(const Gate& gate);

    Generation generation_;
    const Routing& routing_;
    std::vector<Round> rounds_;
    std::int64_t steps_;
    std::vector<std::int64_t> first_samples_{0};
    std::map<Gate, Passed> passed_;
};

/// What a tile does with so many cached positions, for so many tokens.
TileJob cache_tile_job(const CacheWork& cache, const Action& action, std::int64_t positions,
                       std::int64_t tokens);

}  // namespace crosstile
