#pragma once

#include "sim/values/digital_step.h"

namespace crosstile {

/// A tile's input range in hardware-aware training. It first follows the inputs' spread, and is
/// trained by aihwkit's rule: clipped inputs that want to grow widen it, and a decay tightens it.
class LearnedRange {
public:
    /// `given` is a range to go on from, or 0.
    LearnedRange(const InputRangeLearning& options, float given);

    /// 0 if there is none.
    [[nodiscard]] float value() const { return value_; }
    [[nodiscard]] bool learns() const { return options_.enable && options_.learn_input_range; }

    /// Takes note of a vector, and copies it as the tile sees it. Returns whether it was clipped.
    bool clip(const float* x, std::int64_t count, float* to);
    /// For an input that was clipped, with the loss's gradient by that input.
    void add_clipped(float input, float gradient);
    void end_step(const DigitalOptimizer& optimizer, double rate);
    void keep(Archive& archive);

private:
    struct StepSums {
        double inputs = 0;
        double clipped = 0;
        double sum = 0;
        double squares = 0;
        double gradient = 0;
    };

    InputRangeLearning options_;
    float value_;
    std::int64_t steps_from_data_;
    StepSums sums_;
    DigitalStep step_;
};

}  // namespace crosstile
