#pragma once

#include <memory>
#include <utility>

#include "models/analog/analog_read.h"
#include "models/analog/pulse_kernels.h"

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

struct FiringInput {
    FiringLine line;
    std::uint64_t slots;  ///< A bit for each in which it fires.
};

/// The crossings of up to 64 slots, without a list of them. It gives the columns of each slot as
/// `lines`, as `columns`, or both ways.
struct DrawnTrains {
    std::int64_t pulses = 0;
    const FiringInput* inputs = nullptr;
    std::int64_t input_count = 0;
    const std::int32_t* column_counts = nullptr;  ///< By slot.
    std::int64_t most_columns = 0;
    const FiringLine* const* lines = nullptr;  ///< By slot.
    TrainColumns columns;
    float* scratch = nullptr;  ///< For RowPulses.
};

class UnitCells;

/// The devices of one array, and what a read sees of them.
class DeviceArray {
public:
    /// `analog` and `device` must outlive it.
    DeviceArray(const BlockShape& shape, const AnalogParameters& analog,
                const DeviceParameters& device, RandomKey key);
    /// The same, with the cells of several devices that `cell` asks for.
    DeviceArray(const BlockShape& shape, const AnalogParameters& analog,
                const DeviceParameters& device, const UnitCellParameters& cell, RandomKey key);

    /// Clips to each device's bounds, and adds its write noise.
    void set(const WeightMatrix& weights);
    /// Reads see these weights from now on, as after drift. It takes no pulses afterwards.
    void show(const WeightMatrix& weights);
    /// Puts one device at a weight, within its bounds. Not for an exact array.
    void reset(std::int64_t input, std::int64_t column, float weight);
    /// Without write noise.
    [[nodiscard]] WeightMatrix stored() const;

    /// One pulse at each crossing: down if the two signs agree. Inputs count through the groups,
    /// and columns within one.
    void pulse(const std::vector<Crossings>& list, RandomKey key);
    /// The same result, sooner. Not for an exact array.
    void pulse(const DrawnTrains& trains, RandomKey key, const PulseKernels& kernels);
    /// For the ideal device: adds `factor` times `values` to one input's weights.
    void add_exactly(std::int64_t input, float factor, const float* values);
    /// One batch of leakage.
    void decay();

    [[nodiscard]] ArrayView view(ReadDirection direction, bool with_magnitudes);
    /// For a read that drives one input alone, which needs no sums over the rest.
    [[nodiscard]] ArrayView view_of_input(std::int64_t input, bool with_magnitudes);

    [[nodiscard]] const BlockShape& shape() const { return seen_.shape(); }
    [[nodiscard]] bool is_exact() const { return cells_ == nullptr && unit_cells_ == nullptr; }
    /// Null if a cell is one device. Otherwise pulses go to these, and not to the array itself.
    [[nodiscard]] UnitCells* unit_cells() { return unit_cells_.get(); }
    /// Rises with every change.
    [[nodiscard]] std::int64_t version() const { return version_; }
    /// With write noise.
    [[nodiscard]] const WeightMatrix& seen() const { return seen_; }
    [[nodiscard]] bool has_linear_steps() const { return model_.is_linear(); }
    [[nodiscard]] double granularity() const { return granularity_; }
    void keep(Archive& archive);

private:
    void prepare_devices();
    /// Draws the input's devices if it has not yet.
    Cell* cells_of(std::int64_t input) {
        if (is_drawn_[static_cast<std::size_t>(input)] == 0) {
            draw_cells(input);
        }
        return place_of(input);
    }
    [[nodiscard]] Cell* place_of(std::int64_t input) const {
        return cells_.get() + input * shape().columns;
    }
    [[nodiscard]] const float* normals_of(std::int64_t input) const;
    void draw_cells(std::int64_t input);
    void set_undrawn(std::int64_t input, const float* weights);
    template <typename Response>
    void pulse_singly(Response response, const Crossings& crossings, const RowSlot& noise,
                      const Crossings& ahead);
    void pulse_singly(const Crossings& crossings, const RowSlot& noise, const Crossings& ahead);
    class WaitingRows;
    void pulse_input(const DrawnTrains& trains, std::int64_t number, std::int64_t slot_count,
                     std::int64_t pulses, WaitingRows& waiting);
    /// Whether something derived is out of date, which the caller then mends. If it is not, this
    /// writes nothing, so threads may share a view.
    bool renews(std::int64_t& derived_version) const {
        return derived_version != version_ && std::exchange(derived_version, version_) != version_;
    }
    const WeightMatrix& readable();
    const WeightMatrix* magnitudes(bool are_needed);
    [[nodiscard]] float conductance_of(float magnitudes, std::int64_t cells) const;

    const AnalogParameters& analog_;
    const DeviceParameters& device_;
    const DeviceModel& model_;
    RandomKey key_;
    double granularity_;
    struct Spreads {
        float scaled = 0;  ///< Of a step, in proportion to its size.
        float plain = 0;
        float write = 0;
        float added = 0;  ///< Whatever the step.
        float by_weight = 0;
    };
    Spreads spreads_;
    /// Null for devices that take no pulses. Where a read sees just the weight, an input's devices
    /// are drawn at its first pulse, so a network that is hardly trained takes little memory.
    std::unique_ptr<Cell, void (*)(void*)> cells_{nullptr, std::free};
    std::vector<std::uint8_t> is_drawn_;  ///< By input.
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

    std::shared_ptr<UnitCells> unit_cells_;
    std::int64_t unit_cells_version_ = -1;  ///< Theirs, when `seen_` was last made from them.
};

}  // namespace crosstile
