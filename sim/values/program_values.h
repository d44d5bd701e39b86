#pragma once

#include "sim/values/network_state.h"
#include "sim/values/stream_values.h"

namespace crosstile {

/// A value that is no longer a finite number.
class Divergence : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Carries the values of one program's bursts: it calls the kernels, and hands tiles their vectors.
class ProgramValues : public FiringValues {
public:
    struct Error {
        double squared_error = 0;
        double squared_exact = 0;
    };

    ProgramValues(const Target& target, const Program& program, NetworkState& state,
                  std::uint64_t seed);

    /// Forgets the last job's samples, feeds and sinks.
    void restart(std::int64_t batch);
    StreamValues& stream_of(TensorId tensor) {
        return streams_[program_.stream_of[tensor].value_or(0)];
    }

    void gather(Firings& burst) override;
    void point(Firings& burst, std::size_t block, TileJob& job) const override;
    void compute(Firings& burst) override;
    void release(StreamId stream, std::int64_t sample) override {
        streams_[stream].release(sample);
    }
    void complete(StreamId stream, std::int64_t sample) override {
        streams_[stream].complete(sample);
    }

    /// Makes the samples before `end` of every stream that the actor touches.
    void open(const Actor& actor, std::int64_t end);
    /// Whether, once they are open, threads may take the actor's firings in any order. Going
    /// backward, they must take whole samples.
    [[nodiscard]] bool is_reentrant(const Actor& actor) const;

    [[nodiscard]] const Program& program() const { return program_; }

    /// By step of the job: the share of its labels that are not ignored. Empty if all count.
    std::function<double(std::int64_t step)> counted_share;
    /// In a language model, by sample of the job: its token, and whether it passes a gate that is
    /// not always open. Only ValuesAhead heeds the latter.
    std::function<Token(std::int64_t sample)> token_of;
    std::function<bool(const Gate& gate, std::int64_t sample)> passes_gate;
    [[nodiscard]] std::int64_t batch() const { return batch_; }

    std::vector<Error> errors;  ///< By layer; leave it empty to measure none.

private:
    /// The words of one firing on each side of a matrix, with the room that a product needs.
    struct Sides {
        std::int64_t inputs;
        std::int64_t outputs;
    };

    template <typename Visit>
    void for_each_sample(const Firings& burst, Visit visit);
    [[nodiscard]] Sides sides_of(const Actor& actor) const;
    void finish_matrix(Firings& burst);
    void gather_vectors(Firings& burst);
    void share_among_folds(Firings& burst);
    void sum_blocks(Firings& burst, std::vector<float>& sums);
    void multiply_exactly(const Firings& burst, std::vector<float>& results);
    void add_outer_products(const Firings& burst);
    void sum_gradients(const Firings& burst);
    void check_finite(const Firings& burst, const std::vector<float>& values) const;

    const Target& target_;
    const Program& program_;
    NetworkState& state_;
    std::vector<std::unique_ptr<Kernel>> kernels_;  ///< By node.
    std::unique_ptr<StreamValues::Spares> spares_ = std::make_unique<StreamValues::Spares>();
    std::vector<StreamValues> streams_;
    std::int64_t batch_ = 1;
    /// What an actor's earlier folds have left of the turn that is under way.
    struct OpenTurn {
        std::vector<float> sums;
        std::vector<float> vectors;
        std::vector<float> gradients;
    };
    std::map<const Actor*, OpenTurn> open_turns_;
};

}  // namespace crosstile
