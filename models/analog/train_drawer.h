#pragma once

#include <array>

#include "models/analog/pulse_train.h"
#include "models/base/arithmetic.h"

namespace crosstile {

struct Train {
    std::int64_t slots = 0;
    double input_gain = 0;  ///< A line fires with this times its value as its probability.
    double output_gain = 0;
};

/// Draws up to 64 slots of a train on a vector unit. Its lines fire as the plain drawer's do.
class TrainDrawer {
public:
    /// The result lasts until the next call. `are_steps_linear` lets it list the columns for a
    /// vector unit.
    const DrawnTrains& draw(const LineValues& x, const LineValues& d, const Train& train,
                            Range slots, RandomKey key, const PulseKernels& kernels,
                            bool are_steps_linear);

private:
    void draw_inputs(const LineValues& x, float gain, const PulseKernels& kernels);
    void list_lines(const LineValues& d);
    /// A bit for each of the word's 64 that fires in any slot.
    [[nodiscard]] std::uint64_t firing_columns(std::size_t word) const;
    [[nodiscard]] std::int64_t words_of_firing_columns() const;
    void list_firing_columns(const LineValues& d);
    void list_all_columns(const LineValues& d);

    DrawnTrains drawn_;
    std::size_t slots_ = 0;  ///< In which a column fires. The rest are left out.
    std::size_t words_ = 0;  ///< Of a slot's bits.
    std::vector<std::uint64_t> output_bits_;
    std::array<std::uint64_t, 64> input_keys_{};
    std::array<std::int32_t, 64> column_counts_{};
    std::array<const FiringLine*, 64> starts_{};
    std::vector<FiringLine> lines_;
    std::vector<std::uint32_t> input_slots_;
    std::vector<FiringInput> inputs_;
    std::vector<std::int32_t> indices_;
    std::vector<std::uint32_t> ranks_;  ///< By column: its place among `indices_`.
    std::vector<std::uint16_t> masks_;  ///< The signs, and then each slot.
    Floats scratch_;
};

}  // namespace crosstile
