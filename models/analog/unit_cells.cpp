#include "models/analog/unit_cells.h"

#include <array>
#include <numeric>

#include "models/analog/converters.h"
#include "models/analog/noise.h"
#include "models/analog/optimizer_traits.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

enum class CellDraw { devices = -100, choice, reset_level, read, reset, restore };

std::int64_t size_of(const WeightMatrix& weights) {
    return static_cast<std::int64_t>(weights.values().size());
}

/// Each device holds a whole weight, and an update goes to one of them or to all.
class VectorCells : public UnitCells {
public:
    VectorCells(const BlockShape& shape, const AnalogParameters& analog, RandomKey key)
        : UnitCells(shape, analog, device_factors(analog.unit_cell), key),
          cell_(analog.unit_cell),
          chosen_(static_cast<std::size_t>(cell_.first_update_idx)) {}

    void set(const WeightMatrix& weights) override {
        const bool is_fixed = cell_.update_policy == UpdatePolicy::single_fixed;
        const double sum = is_fixed ? factors()[chosen_]
                                    : std::accumulate(factors().begin(), factors().end(), 0.0);
        for (std::size_t index = 0; index < arrays().size(); ++index) {
            WeightMatrix own(weights.shape());
            if (!is_fixed || index == chosen_) {
                add_multiple(static_cast<float>(1 / sum), weights[0], own[0], size_of(own));
            }
            arrays()[index].set(own);
        }
    }

    PulseActivity update(const UpdateParameters& update, LineValues x, LineValues d, double rate,
                         RandomKey key) override {
        const std::size_t count = arrays().size();
        if (cell_.update_policy == UpdatePolicy::all) {
            const PulseActivity train =
                draw_trains(update, x, d, rate, arrays()[0].granularity(), key,
                            [&](const std::vector<Crossings>& list, RandomKey noise) {
                                for (std::size_t index = 0; index < count; ++index) {
                                    arrays()[index].pulse(list, noise.with(index));
                                }
                            });
            return {train.slots, train.pulses * cell_.devices};
        }
        if (cell_.update_policy == UpdatePolicy::single_random) {
            chosen_ = key.with(CellDraw::choice).bits(0) % count;
        } else if (cell_.update_policy == UpdatePolicy::single_sequential) {
            chosen_ = (chosen_ + 1) % count;
        }
        return pulsed_update(arrays()[chosen_], update, x, d, rate, key);
    }

    void keep(Archive& archive) override {
        UnitCells::keep(archive);
        archive(chosen_);
        chosen_ %= arrays().size();
    }

private:
    const UnitCellParameters& cell_;
    std::size_t chosen_;
};

/// Two devices that can only rise. A pulse down raises the one that is subtracted.
class OneSidedCells : public UnitCells {
public:
    OneSidedCells(const BlockShape& shape, const AnalogParameters& analog, RandomKey key)
        : UnitCells(shape, analog, {1, -1}, key),
          analog_(analog),
          key_(key),
          read_(analog, analog.forward, ReadDirection::forward),
          one_hot_(static_cast<std::size_t>(shape.used_rows()), 0.0F) {
        lines_.fill(std::vector<float>(static_cast<std::size_t>(shape.used_columns())));
    }

    void set(const WeightMatrix& weights) override {
        for (std::size_t side = 0; side < 2; ++side) {
            WeightMatrix own = weights;
            for (float& weight : own.values()) {
                weight = std::max(side == 0 ? weight : -weight, 0.0F);
            }
            arrays()[side].set(own);
        }
    }

    PulseActivity update(const UpdateParameters& update, LineValues x, LineValues d, double rate,
                         RandomKey key) override {
        return draw_trains(update, x, d, rate, arrays()[0].granularity(), key,
                           [&](const std::vector<Crossings>& list, RandomKey noise) {
                               raise(0, list, noise.with(0));
                               raise(1, list, noise.with(1));
                           });
    }

    void refresh(RandomKey key, std::size_t after,
                 std::vector<RefreshActivity>& activity) override {
        for (std::int64_t input = 0; input < std::ssize(one_hot_); ++input) {
            const RandomKey own = key.with(input);
            RefreshActivity& line = activity.emplace_back();
            line.plus = read_line(0, input, own);
            line.minus = read_line(1, input, own);
            line.write = rewrite_line(input, own);
            line.after = after;
        }
    }

    void keep(Archive& archive) override {
        UnitCells::keep(archive);
        read_.keep(archive);
    }

private:
    /// Pulses one side up at the crossings that are its own.
    void raise(std::size_t side, const std::vector<Crossings>& list, RandomKey noise) {
        std::int64_t most = 0;
        for (const Crossings& crossings : list) {
            most += crossings.count;
        }
        columns_.resize(std::max(columns_.size(), static_cast<std::size_t>(most)));
        own_crossings_.clear();
        FiringLine* next = columns_.data();
        for (const Crossings& crossings : list) {
            const FiringLine* first = next;
            for (std::int64_t index = 0; index < crossings.count; ++index) {
                const FiringLine column = crossings.columns[index];
                const bool is_down = column.is_negative == crossings.input.is_negative;
                if (is_down == (side == 1)) {
                    *next++ = {column.index, 1};
                }
            }
            if (next != first) {
                own_crossings_.push_back({{crossings.input.index, 0}, first, next - first});
            }
        }
        arrays()[side].pulse(own_crossings_, noise);
    }

    ReadActivity read_line(std::size_t side, std::int64_t input, RandomKey key) {
        ReadActivity activity;
        one_hot_[static_cast<std::size_t>(input)] = 1;
        read_.run(arrays()[side].view_of_input(input, read_.needs_magnitudes()),
                  key.with(CellDraw::read, side), {.count = 1}, {one_hot_.data()},
                  {lines_.at(side).data()}, &activity);
        one_hot_[static_cast<std::size_t>(input)] = 0;
        return activity;
    }

    void reset(std::size_t side, std::int64_t input, std::int64_t column, RandomKey key) {
        const DeviceParameters& device = analog_.device;
        float lasting = 0;
        float fresh = 0;
        fill_normal(key_.with(CellDraw::reset_level, side, input, column), &lasting, 1);
        fill_normal(key.with(CellDraw::reset, side, column), &fresh, 1);
        arrays()[side].reset(input, column,
                             static_cast<float>(device.reset + device.reset_dtod * lasting +
                                                device.reset_std * fresh));
    }

    /// Resets the pairs that were read as nearly full, and pulses each one's difference back in.
    PulseActivity rewrite_line(std::int64_t input, RandomKey key) {
        const BlockShape& shape = arrays()[0].shape();
        const std::int64_t first = input / shape.rows * shape.columns;
        float* plus = lines_[0].data() + first;
        float* minus = lines_[1].data() + first;
        const double upper = analog_.unit_cell.refresh_upper_thres * analog_.device.w_max;
        const double lower = analog_.unit_cell.refresh_lower_thres * analog_.device.w_max;
        PulseActivity sum;
        for (std::int64_t column = 0; column < shape.columns; ++column) {
            const auto [smaller, larger] = std::minmax({plus[column], minus[column]});
            float weight = 0;
            if (larger > upper && smaller > lower) {
                weight = plus[column] - minus[column];
                reset(0, input, column, key);
                reset(1, input, column, key);
                sum = {1, sum.pulses + 2};
            }
            plus[column] = std::max(weight, 0.0F);
            minus[column] = std::max(-weight, 0.0F);
        }
        const float minus_one = -1;
        for (std::size_t side = 0; side < 2; ++side) {
            const PulseActivity train = pulsed_update(
                arrays()[side], analog_.update, {&minus_one, input, 1},
                {side == 0 ? plus : minus, 0, shape.columns}, 1, key.with(CellDraw::restore, side));
            sum = {sum.slots + train.slots, sum.pulses + train.pulses};
        }
        return sum;
    }

    const AnalogParameters& analog_;
    RandomKey key_;
    AnalogRead read_;
    std::vector<float> one_hot_;
    std::array<std::vector<float>, 2> lines_;
    std::vector<FiringLine> columns_;
    std::vector<Crossings> own_crossings_;
};

}  // namespace

UnitCells::UnitCells(const BlockShape& shape, const AnalogParameters& analog,
                     std::vector<double> factors, RandomKey key)
    : factors_(std::move(factors)) {
    for (std::size_t index = 0; index < factors_.size(); ++index) {
        arrays_.emplace_back(shape, analog, analog.device, key.with(CellDraw::devices, index));
    }
}

void UnitCells::keep(Archive& archive) {
    for (DeviceArray& array : arrays_) {
        array.keep(archive);
    }
}

WeightMatrix UnitCells::stored() const {
    WeightMatrix weights(arrays_[0].shape());
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
        add_multiple(static_cast<float>(factors_[index]), arrays_[index].stored()[0], weights[0],
                     size_of(weights));
    }
    return weights;
}

void UnitCells::combine(WeightMatrix& weights) const {
    std::ranges::fill(weights.values(), 0.0F);
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
        add_multiple(static_cast<float>(factors_[index]), arrays_[index].seen()[0], weights[0],
                     size_of(weights));
    }
}

float UnitCells::add_magnitudes(std::int64_t input, float* columns) const {
    float total = 0;
    for (const DeviceArray& array : arrays_) {
        total += crosstile::add_magnitudes(array.seen()[input], columns, array.shape().columns);
    }
    return total;
}

std::int64_t UnitCells::version() const {
    std::int64_t sum = 0;
    for (const DeviceArray& array : arrays_) {
        sum += array.version();
    }
    return sum;
}

void UnitCells::decay() {
    for (DeviceArray& array : arrays_) {
        array.decay();
    }
}

std::unique_ptr<UnitCells> make_unit_cells(const BlockShape& shape, const AnalogParameters& analog,
                                           RandomKey key) {
    if (analog.unit_cell.kind == UnitCellKind::vector) {
        return std::make_unique<VectorCells>(shape, analog, key);
    }
    return std::make_unique<OneSidedCells>(shape, analog, key);
}

std::vector<double> device_factors(const UnitCellParameters& cell) {
    if (cell.gamma_vec != std::vector<double>{0.0}) {
        return cell.gamma_vec;
    }
    std::vector<double> equal(static_cast<std::size_t>(cell.devices),
                              1 / static_cast<double>(cell.devices));
    return equal;
}

bool RefreshClock::is_due_after_vector(std::int64_t vectors_per_step) {
    const UnitCellParameters& cell = analog_.unit_cell;
    if (!cell.refreshes() || traits_of(analog_.optimizer).accumulates_digitally ||
        (cell.units_in_mbatch && ++vectors_ < vectors_per_step)) {
        return false;
    }
    vectors_ = 0;
    return ++units_ % cell.refresh_every == 0;
}

bool RefreshClock::is_due_after_step(std::int64_t step) const {
    const std::int64_t period = steps_between_writes(analog_.optimizer);
    return analog_.unit_cell.refreshes() && period > 0 && (step + 1) % period == 0 &&
           (step + 1) / period % analog_.unit_cell.refresh_every == 0;
}

void RefreshClock::keep(Archive& archive) {
    if (analog_.unit_cell.refreshes()) {
        archive(vectors_, units_);
    }
}

}  // namespace crosstile
