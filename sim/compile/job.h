#pragma once

#include <functional>

#include "sim/compile/program.h"

// What evaluating a program and timing it share.

namespace crosstile {

/// A run of an actor's firings within one step.
struct Firings {
    const Actor* actor = nullptr;
    const MappedMatrix* matrix = nullptr;  ///< Null without tiles.
    Range firings;                         ///< Counted through the job.
    BurstPosition position;
    double learning_rate = 0.0;
    std::optional<std::int64_t> fold;  ///< If only that one of the actor's folds takes them.
    /// Functional mode's vectors for the matrix, and its results.
    std::vector<float> vectors;
    std::vector<float> gradients;
    std::vector<float> results;
};

/// Functional mode's side of some firings. In timing mode there is none.
class FiringValues {
public:
    virtual ~FiringValues() = default;

    /// Their inputs exist, and there is room for their outputs.
    virtual void gather(Firings& firings) = 0;
    /// Points a tile's job at its vectors.
    virtual void point(Firings& firings, std::size_t block, TileJob& job) const = 0;
    /// The home core's job.
    virtual void compute(Firings& firings) = 0;
    /// No actor uses the samples of a stream before `sample` any more.
    virtual void release(StreamId stream, std::int64_t sample) = 0;
    /// The samples of a stream before `sample` are complete.
    virtual void complete(StreamId stream, std::int64_t sample) = 0;
};

class TokenWork;

/// Steps of one size, which may overlap as far as their barriers allow.
struct Job {
    std::int64_t first_step = 0;
    std::int64_t steps = 1;
    std::int64_t batch = 1;
    double learning_rate = 0.0;
    FiringValues* values = nullptr;
    std::function<void(std::int64_t step)> on_step_done;
    std::function<void(double share)> on_progress;
    TokenWork* tokens = nullptr;  ///< A language model's program needs it.
};

/// By matrix, then by block.
using ActivitySources = std::vector<std::vector<ActivitySource*>>;

}  // namespace crosstile
