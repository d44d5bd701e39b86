#pragma once

#include "sim/functional/network_state.h"
#include "sim/functional/stream_values.h"

namespace crosstile {

/// A value that is no longer a finite number.
class Divergence : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Carries the values of one program's bursts: it calls the kernels, and hands tiles their vectors.
class ProgramValues : public BurstValues {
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

    void begin(Burst& burst) override;
    void bind(Burst& burst, std::size_t block, TileJob& job) override;
    void finish(Burst& burst) override;
    void release(StreamId stream, std::int64_t sample) override {
        streams_[stream].release(sample);
    }
    void complete(StreamId stream, std::int64_t sample) override {
        streams_[stream].complete(sample);
    }

    std::vector<Error> errors;  ///< By layer; leave it empty to measure none.

private:
    /// The words of one firing on each side of a matrix, with the room that a product needs.
    struct Sides {
        std::int64_t inputs;
        std::int64_t outputs;
    };

    template <typename Visit>
    void for_each_sample(const Burst& burst, Visit visit);
    [[nodiscard]] Sides sides_of(const Stage& stage) const;
    void finish_matrix(Burst& burst);
    void sum_blocks(Burst& burst, std::vector<float>& sums) const;
    void multiply_exactly(const Burst& burst, std::vector<float>& results);
    void add_outer_products(const Burst& burst);
    void sum_gradients(const Burst& burst);
    void check_finite(const Burst& burst, const std::vector<float>& values) const;

    const Target& target_;
    const Program& program_;
    NetworkState& state_;
    std::vector<std::unique_ptr<Kernel>> kernels_;  ///< By node.
    std::vector<StreamValues> streams_;
    std::int64_t batch_ = 1;
    std::vector<const float*> inputs_;
    std::vector<float*> input_gradients_;
    std::vector<float> sums_;
    std::vector<float> exact_;
    Floats padded_inputs_;
    Floats padded_outputs_;
};

}  // namespace crosstile
