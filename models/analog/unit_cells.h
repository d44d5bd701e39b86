#pragma once

#include <deque>

#include "models/analog/pulse_train.h"

namespace crosstile {

/// An array whose cells have several devices. They share their lines, so a read sees their
/// weighted sum.
class UnitCells {
public:
    virtual ~UnitCells() = default;

    virtual void set(const WeightMatrix& weights) = 0;
    /// As pulsed_update. A pulse counts once for each device that takes it.
    virtual PulseActivity update(const UpdateParameters& update, LineValues x, LineValues d,
                                 double rate, RandomKey key) = 0;
    /// Appends an entry for each input, if these cells need refreshing.
    virtual void refresh(RandomKey /*key*/, std::size_t /*after*/,
                         std::vector<RefreshActivity>& /*activity*/) {}
    virtual void keep(Archive& archive);

    /// Without write noise.
    [[nodiscard]] WeightMatrix stored() const;
    /// Writes what reads see.
    void combine(WeightMatrix& weights) const;
    /// Adds the magnitudes of an input's devices to their columns' sums, and returns their total.
    float add_magnitudes(std::int64_t input, float* columns) const;
    /// Rises with every change.
    [[nodiscard]] std::int64_t version() const;
    void decay();

protected:
    /// One array of devices for each factor. `analog` must outlive it.
    UnitCells(const BlockShape& shape, const AnalogParameters& analog, std::vector<double> factors,
              RandomKey key);

    std::deque<DeviceArray>& arrays() { return arrays_; }
    [[nodiscard]] const std::vector<double>& factors() const { return factors_; }

private:
    std::deque<DeviceArray> arrays_;
    std::vector<double> factors_;
};

/// By `analog.unit_cell`, which must not be `single`.
std::unique_ptr<UnitCells> make_unit_cells(const BlockShape& shape, const AnalogParameters& analog,
                                           RandomKey key);

/// The factor of each device of a vector cell in its weight.
std::vector<double> device_factors(const UnitCellParameters& cell);

/// Says when one-sided cells are refreshed, with or without values.
class RefreshClock {
public:
    explicit RefreshClock(const AnalogParameters& analog) : analog_(analog) {}

    /// Counts one vector's rank-one updates.
    bool is_due_after_vector(std::int64_t vectors_per_step);
    /// For an optimizer that writes only at the end of a step.
    [[nodiscard]] bool is_due_after_step(std::int64_t step) const;
    void keep(Archive& archive);

private:
    const AnalogParameters& analog_;
    std::int64_t vectors_ = 0;
    std::int64_t units_ = 0;
};

}  // namespace crosstile
