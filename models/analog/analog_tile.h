#pragma once

#include <optional>

#include "models/analog/gradient_mask.h"
#include "models/analog/integer_product.h"
#include "models/analog/optimizer.h"
#include "models/analog/unit_cells.h"

namespace crosstile {

/// Functional mode's source of activity: one block of weights on real devices.
class AnalogTile : public ActivitySource {
public:
    /// `parameters` and any `pool` must outlive it. `slice` says which digits of the weights it
    /// holds.
    AnalogTile(const BlockShape& shape, const AnalogParameters& parameters, RandomKey key,
               std::int64_t slice = 0, ThreadPool* pool = nullptr);

    /// Scales, slices and programs the weights. Devices that drift hold them exactly until age().
    void set_weights(const WeightMatrix& weights);
    /// For each output, the weight that set_weights() stores as 1, in place of the config's
    /// scaling.
    void fix_scales(std::vector<float> scales) { fixed_scales_ = std::move(scales); }
    [[nodiscard]] const std::vector<float>& fixed_scales() const { return fixed_scales_; }
    /// This tile's share of the weights, without write noise, programming noise or drift.
    [[nodiscard]] WeightMatrix weights() const;
    /// For devices that drift: moves to `seconds` after programming, or after training, which
    /// cannot go on afterwards. Appends drift compensation's reads.
    void age(double seconds, std::vector<ReadActivity>& reads);
    /// The next age() finds the same weights in other devices. The first programming is number 0.
    void program_again(std::int64_t programming);
    /// For an InferenceDevice, once aged: what its cells conduct at that time, in siemens.
    [[nodiscard]] std::vector<WeightMatrix> conductances(double seconds) const;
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
    bool share_backward_reads();
    AnalogRead& forward_read() { return forward_; }
    [[nodiscard]] const AnalogRead& forward_read() const { return forward_; }
    void keep(Archive& archive);

private:
    [[nodiscard]] WeightMatrix encode(const WeightMatrix& weights);
    Vectors<const float> scaled_gradients(Vectors<const float> gradients,
                                          const BurstPosition& burst, bool is_masked);
    void scale_outputs(Vectors<float> outputs, std::int64_t count) const;
    void add_fast_array(ReadDirection direction, const BurstPosition& burst,
                        Vectors<const float> inputs, Vectors<float> outputs,
                        ReadActivity* activity);
    /// Mean magnitudes of the one-hot reads: one for each output, or one of them all.
    std::vector<double> mean_readouts(RandomKey key, std::vector<ReadActivity>& reads);
    [[nodiscard]] std::vector<double> means_of(std::vector<double> column_sums) const;
    void take_reference(std::vector<ReadActivity>& reads);
    [[nodiscard]] RandomKey programming_key() const;
    /// Brings what reads derive from the weights up to date. Returns whether `read` is reentrant.
    bool share_reads(ReadDirection direction, const AnalogRead& read);
    void decay();
    const IntegerProduct& integer_product();
    void update_by_integers(std::int64_t count, Vectors<const float> x, Vectors<const float> d,
                            double learning_rate, UpdateActivity& activity);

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
    std::int64_t programming_ = 0;
    std::vector<double> programmed_readouts_;  ///< Empty until compensation has its reference.
    std::vector<float> compensation_;          ///< By output; none if all are 1.
    RefreshClock refresh_clock_;
    std::optional<GradientMask> mask_;
    std::int64_t vectors_per_step_ = 1;
    std::int64_t vectors_updated_ = 0;
    std::vector<float> scratch_;
    std::optional<IntegerProduct> integers_;  ///< Of a digital tile, until its weights change.
    std::vector<float> fixed_scales_;
};

}  // namespace crosstile
