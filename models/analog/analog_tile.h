#pragma once

#include <optional>

#include "models/analog/optimizer.h"

namespace crosstile {

/// Functional mode's source of activity: one block of weights on real devices.
class AnalogTile : public ActivitySource {
public:
    /// `parameters` and any `pool` must outlive it. `slice` says which digits of the weights it
    /// holds.
    AnalogTile(const BlockShape& shape, const AnalogParameters& parameters, RandomKey key,
               std::int64_t slice = 0, ThreadPool* pool = nullptr);

    /// Scales, slices and programs the weights. A PCM array is then read only after age().
    void set_weights(const WeightMatrix& weights);
    /// This tile's share of the weights, without write noise, programming noise or drift.
    [[nodiscard]] WeightMatrix weights() const;
    /// For PCM: moves to `seconds` after programming. Appends drift compensation's reads.
    void age(double seconds, std::vector<ReadActivity>& reads);
    void set_vectors_per_step(std::int64_t vectors) override { vectors_per_step_ = vectors; }

    void read(ReadDirection direction, const BurstPosition& burst, Vectors<const float> inputs,
              Vectors<float> outputs, std::vector<ReadActivity>& activity) override;
    void update(const BurstPosition& burst, Vectors<const float> x, Vectors<const float> d,
                double learning_rate, UpdateActivity& activity) override;
    void end_step(std::int64_t step, UpdateActivity& activity) override;

    /// The entries that read() appends for each vector.
    [[nodiscard]] std::int64_t reads_per_vector() const;
    /// Returns whether threads may now make forward reads at once, until the weights change.
    bool share_forward_reads();
    AnalogRead& forward_read() { return forward_; }
    void keep(Archive& archive);

private:
    [[nodiscard]] WeightMatrix encode(const WeightMatrix& weights);
    Vectors<const float> scaled_gradients(Vectors<const float> gradients, std::int64_t count);
    void add_fast_array(ReadDirection direction, const BurstPosition& burst,
                        Vectors<const float> inputs, Vectors<float> outputs,
                        ReadActivity* activity);
    double mean_readout(RandomKey key, std::vector<ReadActivity>& reads);
    void decay();

    BlockShape shape_;
    const AnalogParameters& parameters_;
    RandomKey key_;
    std::int64_t slice_;
    ThreadPool* pool_;
    DeviceArray weights_;
    std::optional<DeviceArray> fast_;
    AnalogRead forward_;
    AnalogRead backward_;
    std::vector<std::unique_ptr<Optimizer>> optimizers_;  ///< By group.
    std::vector<float> scales_;                           ///< By output; none if all are 1.
    WeightMatrix targets_;  ///< What devices that drift were programmed to.
    std::optional<double> programmed_readout_;
    float compensation_ = 1;
    std::int64_t vectors_per_step_ = 1;
    std::int64_t vectors_updated_ = 0;
    std::vector<float> scratch_;
};

}  // namespace crosstile
