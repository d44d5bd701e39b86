#pragma once

#include "sim/run/runner.h"

namespace crosstile {

/// One matrix on one tile, whose vectors come from the host and go back to it. It is a network of
/// one layer with no buffers, so its jobs cost what they would on any tile of `simulate`. They
/// suspend the calling SC_THREAD, and each returns what it took.
class LoneTile : private FiringValues {
public:
    /// `config` and `machine` must outlive it.
    LoneTile(const WeightMatrix& weights, const Config& config, Task task, std::uint64_t seed,
             Machine& machine);

    Account program();
    Account age(double seconds);
    Account read(ReadDirection direction, std::int64_t count, Vectors<const float> inputs,
                 Vectors<float> outputs);
    Account update(std::int64_t count, Vectors<const float> inputs, Vectors<const float> gradients,
                   double learning_rate);

    [[nodiscard]] WeightMatrix weights() const { return devices_.weights(); }
    [[nodiscard]] Bill bill(const Account& account) const { return runner_.bill(account); }

private:
    [[nodiscard]] const Target& target() const { return runner_.target(); }
    Runner::Pass& add_pass(ActorKind kind);
    Account run(Runner::Pass& pass, Job job);

    void gather(Firings& /*firings*/) override {}
    void point(Firings& firings, std::size_t block, TileJob& job) const override;
    void compute(Firings& /*firings*/) override {}
    void release(StreamId /*stream*/, std::int64_t /*sample*/) override {}
    void complete(StreamId /*stream*/, std::int64_t /*sample*/) override {}

    Graph graph_;
    Runner runner_;
    AnalogTile devices_;
    Runner::Pass& forward_;
    Runner::Pass& backward_;
    Runner::Pass& update_;
    TileJob vectors_;         ///< Those of the job that is under way.
    std::int64_t reads_ = 0;  ///< Jobs since programming. They key the noise.
    std::int64_t updates_ = 0;
};

}  // namespace crosstile
