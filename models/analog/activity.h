#pragma once

#include <cstdint>
#include <vector>

// Activity is the part of a tile's cost that depends on values. A tile asks an ActivitySource for
// it: assumed rates in timing mode, or the real numerics in functional mode.

namespace crosstile {

/// The cells in use on one tile: `groups` blocks of rows x columns along the diagonal.
struct BlockShape {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t groups = 1;

    [[nodiscard]] std::int64_t used_rows() const { return groups * rows; }
    [[nodiscard]] std::int64_t used_columns() const { return groups * columns; }
    [[nodiscard]] std::int64_t cells() const { return groups * rows * columns; }
};

enum class ReadDirection : std::uint8_t { forward, backward };

/// One vector through one array.
struct ReadActivity {
    std::int32_t attempts = 1;  ///< One plus the retries; 0 for a zero vector, which is skipped.
    std::int32_t clipped = 0;   ///< Outputs that the last attempt left beyond the bound.
    /// Input drive times conductance, each from 0 to 1, summed over cells, passes and attempts.
    double load = 0.0;
    /// What a BoundChecker took over all passes and attempts; 0 if the model checked.
    std::int64_t check_cycles = 0;
};

/// One pulsed update of one array.
struct PulseActivity {
    std::int64_t slots = 0;  ///< The train's length; 0 if nothing fires.
    std::int64_t pulses = 0;
};

/// The refresh of one input's line of one-sided pairs.
struct RefreshActivity {
    ReadActivity plus;
    ReadActivity minus;
    PulseActivity write;    ///< The reset, and the trains that restore the weights.
    std::size_t after = 0;  ///< The update that it follows; 0 at the end of a step.
};

/// What a burst of updates did, each list in order.
struct UpdateActivity {
    std::vector<PulseActivity> updates;  ///< Rank-one updates: one for each vector and group.
    std::vector<ReadActivity> transfer_reads;
    std::vector<PulseActivity> transfer_writes;  ///< One for each read, even if nothing fires.
    std::vector<std::size_t> transfer_after;     ///< For each read, the update that it follows.
    std::vector<RefreshActivity> refreshes{};

    void add_transfer(const ReadActivity& read, const PulseActivity& write) {
        transfer_reads.push_back(read);
        transfer_writes.push_back(write);
        transfer_after.push_back(updates.size() - 1);
    }
    void clear() {
        updates.clear();
        transfer_reads.clear();
        transfer_writes.clear();
        transfer_after.clear();
        refreshes.clear();
    }
};

/// A run of vectors, each `stride` floats after the last. The pointers are null in timing mode.
template <typename Value>
struct Vectors {
    Value* data = nullptr;
    std::int64_t stride = 0;

    Value* operator[](std::int64_t vector) const { return data + vector * stride; }
};

/// Which vectors a burst holds. Random numbers are keyed by this, never by the order of calls.
struct BurstPosition {
    std::int64_t user = 0;  ///< Tells apart the layers that share an array.
    std::int64_t step = 0;
    std::int64_t first = 0;  ///< Within the step: sample, then position.
    std::int64_t count = 0;
};

class ActivitySource {
public:
    virtual ~ActivitySource() = default;

    /// Samples times reuse in the steps to come. Transfer periods and running means count in it.
    virtual void set_vectors_per_step(std::int64_t vectors) = 0;

    /// Appends one entry for each vector; two, weights first, if the fast array is read as well.
    virtual void read(ReadDirection direction, const BurstPosition& burst,
                      Vectors<const float> inputs, Vectors<float> outputs,
                      std::vector<ReadActivity>& activity) = 0;

    /// Applies W -= rate * d x^T for each pair, with the transfers that fall due among them.
    /// Mixed precision only accumulates here, and appends nothing.
    virtual void update(const BurstPosition& burst, Vectors<const float> x, Vectors<const float> d,
                        double learning_rate, UpdateActivity& activity) = 0;

    /// Follows a step's last update. Mixed precision appends a write for each output that is due.
    virtual void end_step(std::int64_t step, UpdateActivity& activity) = 0;
};

struct ReadRates {
    double retry_rate = 0.0;     ///< Retries per mat-vec, where bound management is on.
    double zero_share = 0.0;     ///< The share of vectors that are all zero.
    double crossbar_load = 0.0;  ///< ReadActivity::load per driven cell and pass.
};

/// Timing mode's stand-ins for values.
struct AssumedRates {
    ReadRates forward;
    ReadRates backward;
    ReadRates transfer;
    double train_length = 0.0;            ///< Slots per rank-one update, at most desired_bl.
    double pulse_density = 0.0;           ///< Pulses per used cell and rank-one update.
    double transfer_train_length = 0.0;   ///< Slots per write of the weights by a transfer.
    double transfer_pulse_density = 0.0;  ///< Pulses per cell that such a write covers.
    bool are_measured = false;  ///< The train lengths hold as they stand, whatever the management.
    double refresh_train_length = 0.0;   ///< Slots that write a line in a refresh.
    double refresh_pulse_density = 0.0;  ///< Pulses per cell and refresh.
};

}  // namespace crosstile
