#pragma once

#include "models/analog/archive.h"
#include "models/analog/magnitude_histogram.h"
#include "models/analog/periphery.h"
#include "models/analog/random.h"
#include "models/analog/thread_pool.h"
#include "models/analog/weight_matrix.h"

namespace crosstile {

/// An array as a read finds it.
struct ArrayView {
    const WeightMatrix& weights;
    const WeightMatrix* magnitudes;  ///< |weights|; needed only if the read says so.
    const float* conductances;       ///< For each driven line, the sum over its cells.
};

/// One kind of read of one array: management, converters and noise around the product.
class AnalogRead {
public:
    AnalogRead(const AnalogParameters& analog, const ReadParameters& read, ReadDirection direction);

    /// `key` belongs to the array and the purpose. `activity` gets an entry for each vector.
    void run(const ArrayView& array, RandomKey key, const BurstPosition& burst,
             Vectors<const float> x, Vectors<float> y, ReadActivity* activity,
             ThreadPool* pool = nullptr);

    [[nodiscard]] bool needs_magnitudes() const;
    [[nodiscard]] bool has_checker() const { return checker_ != nullptr; }
    /// Whether it keeps nothing from one vector to the next, so that threads may share it.
    [[nodiscard]] bool is_reentrant() const {
        return !is_observing_ && !has_checker() && !noise_manager_->keeps_state();
    }

    struct Ranges {
        float input = 0;
        float output = 0;
    };
    /// Until set_ranges(), reads are exact, and record the largest values at the converters.
    void observe() { observe(false); }
    /// With `keeps_histograms`, they also count every value.
    void observe(bool keeps_histograms);
    [[nodiscard]] const MagnitudeHistogram& observed_inputs() const { return input_histogram_; }
    [[nodiscard]] const MagnitudeHistogram& observed_outputs() const { return output_histogram_; }
    [[nodiscard]] Ranges observed() const { return observed_; }
    void set_ranges(Ranges ranges);
    [[nodiscard]] double output_bound() const { return read_.out_bound; }

    /// A layer's inputs are clipped to ± `range` and divided by it, ahead of noise management, and
    /// its outputs are multiplied by it. 0 is off.
    void set_input_range(float range) { input_range_ = range; }
    [[nodiscard]] float input_range() const { return input_range_; }

    void keep(Archive& archive) { archive(states_, read_.inp_bound, read_.out_bound); }

private:
    friend class ReadBatch;

    struct ManagerState {
        std::int64_t user;
        double value;
    };

    /// The burst's vectors from `begin` to `end`, on the calling thread.
    void read_vectors(const ArrayView& array, RandomKey key, const BurstPosition& burst,
                      Vectors<const float> x, Vectors<float> y, ReadActivity* activity,
                      std::int64_t begin, std::int64_t end);
    float choose_scale(const float* x, std::int64_t count, std::int64_t user);

    ReadParameters read_;
    ReadDirection direction_;
    const DacModel* dac_;
    const AdcModel* adc_;
    const NoiseManagerModel* noise_manager_;
    const BoundManagerModel* bound_manager_;
    std::int64_t digit_bits_;
    std::int64_t passes_;
    BoundChecker* checker_;
    bool is_observing_ = false;
    Ranges observed_;
    std::vector<ManagerState> states_;
    float input_range_ = 0;
    bool keeps_histograms_ = false;
    MagnitudeHistogram input_histogram_;
    MagnitudeHistogram output_histogram_;
};

}  // namespace crosstile
