#pragma once

#include "models/analog/analog_tile.h"
#include "sim/values/learned_range.h"

namespace crosstile {

/// One tile's weights in hardware-aware training. They are digital and take exact gradients, but a
/// step sees them scaled, with fresh noise, and through the tile's forward read.
class AwareBlock {
public:
    /// `tile` and `analog` must outlive it. It goes on from the tile's range and scales, if any.
    AwareBlock(AnalogTile& tile, const AnalogParameters& analog, HardwareAwareOptions options,
               WeightMatrix weights, RandomKey key);

    /// Draws the step's noise.
    void begin_step(std::int64_t step);
    /// Threads may share it if they may share the tile's read.
    void forward(const BurstPosition& burst, Vectors<const float> x, Vectors<float> y);
    /// Exact, but with the step's noisy weights.
    void backward(Vectors<const float> d, Vectors<float> dx, std::int64_t count) const;
    void add_gradients(Vectors<const float> x, Vectors<const float> d, std::int64_t count);
    /// Steps the weights, scales and range, then clips and remaps.
    void end_step(const DigitalOptimizer& optimizer, double rate);

    /// With the learned output scales in them.
    [[nodiscard]] WeightMatrix weights() const;
    /// Writes its weights, scales and range to the tile.
    void program();
    void keep(Archive& archive);

private:
    [[nodiscard]] float factor_of(std::int64_t output) const;
    [[nodiscard]] std::vector<float> whole_scales() const;
    [[nodiscard]] WeightMatrix stored() const;
    void add_range_gradient(std::int64_t group, const float* x, const float* d);
    void step_out_scales(const DigitalOptimizer& optimizer, double rate,
                         const WeightMatrix& gradient);
    void clip();
    void remap();

    AnalogTile& tile_;
    const AnalogParameters& analog_;
    HardwareAwareOptions options_;
    RandomKey key_;
    WeightMatrix weights_;
    std::vector<float> scales_;   ///< By output: the weight that is stored as 1.
    std::vector<float> factors_;  ///< Learned: by output, or one for all.
    LearnedRange range_;
    DigitalStep weight_step_;
    DigitalStep factor_step_;

    // Of the present step.
    DeviceParameters exact_device_{.kind = DeviceKind::ideal};
    DeviceArray noisy_array_;
    std::vector<float> read_scales_;
    WeightMatrix noisy_weights_;  ///< In the network's units.
    WeightMatrix gradient_;       ///< Transposed: a line for each output.
    WeightMatrix inputs_;         ///< Scratch: a line for each vector.
};

}  // namespace crosstile
