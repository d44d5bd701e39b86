#pragma once

#include "models/analog/analog_read.h"
#include "models/analog/device.h"

namespace crosstile {

/// A line that fires in a slot, and the sign of its value.
struct FiringLine {
    std::int32_t index;
    std::int32_t is_negative;
};

/// An input, and the columns that fire in the same slot.
struct Crossings {
    FiringLine input;
    const FiringLine* columns;
    std::int64_t count;
};

/// The devices of one array, and what a read sees of them.
class DeviceArray {
public:
    /// `analog` and `device` must outlive it.
    DeviceArray(const BlockShape& shape, const AnalogParameters& analog,
                const DeviceParameters& device, RandomKey key);

    /// Clips to each device's bounds, and adds its write noise.
    void set(const WeightMatrix& weights);
    /// Without write noise.
    [[nodiscard]] WeightMatrix stored() const;

    /// One pulse at each crossing: down if the two signs agree. Inputs count through the groups,
    /// and columns within one.
    void pulse(const std::vector<Crossings>& list, RandomKey key);
    /// For the ideal device: adds `factor` times `values` to one input's weights.
    void add_exactly(std::int64_t input, float factor, const float* values);
    /// One batch of leakage.
    void decay();

    [[nodiscard]] ArrayView view(ReadDirection direction, bool with_magnitudes);
    /// For a read that drives one input alone, which needs no sums over the rest.
    [[nodiscard]] ArrayView view_of_input(std::int64_t input, bool with_magnitudes);

    [[nodiscard]] const BlockShape& shape() const { return seen_.shape(); }
    [[nodiscard]] bool is_exact() const { return cells_.empty(); }
    [[nodiscard]] double granularity() const { return granularity_; }
    void keep(Archive& archive);

private:
    Cell& cell_at(std::int64_t input, std::int64_t column) {
        return cells_[static_cast<std::size_t>(input * shape().columns + column)];
    }
    template <typename Response>
    void pulse_with(Response response, const std::vector<Crossings>& list, RandomKey key);
    const WeightMatrix& readable();
    const WeightMatrix* magnitudes(bool are_needed);
    [[nodiscard]] float conductance_of(float magnitudes, std::int64_t cells) const;

    const AnalogParameters& analog_;
    const DeviceParameters& device_;
    RandomKey key_;
    double granularity_;
    std::vector<Cell, CacheLineAllocator<Cell>> cells_;  ///< None for devices that take no pulses.
    std::vector<float> retention_;
    WeightMatrix seen_;
    float full_scale_ = 1;  ///< The weight at the largest conductance.
    std::int64_t version_ = 0;

    // Each of these is derived from `seen_`, at the version that follows it.
    WeightMatrix rounded_;
    std::int64_t rounded_version_ = -1;
    WeightMatrix magnitudes_;
    std::int64_t magnitudes_version_ = -1;
    Floats row_conductances_;
    Floats column_conductances_;
    std::int64_t conductances_version_ = -1;
};

}  // namespace crosstile
