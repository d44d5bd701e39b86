#include "models/analog/device_array.h"

#include <algorithm>
#include <utility>

#include "models/analog/converters.h"
#include "models/analog/noise.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

enum class ArrayDraw { parameters, stuck, lifetime, set_noise, rounding };

}  // namespace

DeviceArray::DeviceArray(const BlockShape& shape, const AnalogParameters& analog,
                         const DeviceParameters& device, RandomKey key)
    : analog_(analog),
      device_(device),
      key_(key),
      granularity_(granularity_of(device)),
      seen_(shape),
      row_conductances_(static_cast<std::size_t>(shape.used_rows())),
      column_conductances_(static_cast<std::size_t>(shape.used_columns())) {
    if (device.kind == DeviceKind::ideal || device.kind == DeviceKind::pcm) {
        return;
    }
    full_scale_ = static_cast<float>(std::max(device.w_max, -device.w_min));
    cells_.reserve(static_cast<std::size_t>(shape.cells()));
    std::vector<float> normals(static_cast<std::size_t>(draws_per_cell * shape.columns));
    const RandomKey stuck = key.with(ArrayDraw::stuck);
    for (std::int64_t input = 0; input < shape.used_rows(); ++input) {
        fill_normal(key.with(ArrayDraw::parameters, input), normals.data(),
                    draws_per_cell * shape.columns);
        for (std::int64_t column = 0; column < shape.columns; ++column) {
            cells_.push_back(draw_cell(device, normals.data() + draws_per_cell * column, stuck,
                                       input * shape.columns + column));
        }
    }
    if (device.lifetime > 0) {
        retention_.resize(cells_.size());
        fill_normal(key.with(ArrayDraw::lifetime), retention_.data(), shape.cells());
        for (float& value : retention_) {
            const double batches = device.lifetime * (1 + device.lifetime_dtod * value);
            value = batches > 1 ? static_cast<float>(1 - 1 / batches) : 0.0F;
        }
    }
}

void DeviceArray::set(const WeightMatrix& weights) {
    ++version_;
    if (is_exact()) {
        seen_ = weights;
        const float peak = peak_of(seen_[0], static_cast<std::int64_t>(seen_.values().size()));
        full_scale_ = peak > 0 ? peak : 1.0F;
        return;
    }
    std::vector<float> noise(cells_.size(), 0.0F);
    if (device_.write_noise_std > 0) {
        fill_normal(key_.with(ArrayDraw::set_noise, version_), noise.data(), shape().cells());
    }
    const float* draw = noise.data();
    seen_.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
        Cell& cell = cell_at(input, column);
        cell.weight =
            std::clamp(weights[input][column] + cell.reference, cell.bound[1], cell.bound[0]);
        seen_[input][column] =
            cell.weight - cell.reference +
            static_cast<float>(device_.write_noise_std * device_.dw_min) * *draw++;
    });
}

WeightMatrix DeviceArray::stored() const {
    WeightMatrix weights = seen_;
    if (!is_exact()) {
        const Cell* cell = cells_.data();
        weights.for_each_cell(
            [&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
                weights[input][column] = cell->weight - cell->reference;
                ++cell;
            });
    }
    return weights;
}

template <typename Response>
void DeviceArray::pulse_with(Response response, const std::vector<Crossings>& list, RandomKey key) {
    // Noise is drawn for a run of the list at a time, so that it stays in the cache.
    constexpr std::int64_t pulses_a_run = 1024;
    thread_local Floats normals;
    const auto write_noise = static_cast<float>(device_.write_noise_std * device_.dw_min);
    const auto spread = static_cast<float>(device_.dw_min_std);
    const float scaled_spread = device_.mult_noise ? spread : 0.0F;
    const float plain_spread = spread - scaled_spread;
    for (std::size_t next = 0; next < list.size();) {
        std::size_t end = next;
        std::int64_t pulses = 0;
        for (; end < list.size() && pulses < pulses_a_run; ++end) {
            pulses += list[end].count;
        }
        const std::int64_t to_write_noise = write_noise > 0 ? pulses : 0;
        normals.resize(std::max(normals.size(), static_cast<std::size_t>(pulses + to_write_noise)));
        fill_normal(key.with(next), normals.data(), pulses + to_write_noise);
        for (const float* noise = normals.data(); next < end; ++next) {
            // The cells are scattered over more than the cache holds.
            const Crossings& ahead = list[std::min(next + 1, list.size() - 1)];
            const Cell* cells_ahead = &cell_at(ahead.input.index, 0);
            for (std::int64_t index = 0; index < ahead.count; ++index) {
                __builtin_prefetch(cells_ahead + ahead.columns[index].index);
                __builtin_prefetch(seen_[ahead.input.index] + ahead.columns[index].index);
            }
            const auto [input, columns, count] = list[next];
            Cell* cells = &cell_at(input.index, 0);
            float* seen = seen_[input.index];
            for (const FiringLine* column = columns; column != columns + count; ++column, ++noise) {
                Cell& cell = cells[column->index];
                const int down = 1 ^ input.is_negative ^ column->is_negative;
                const float moved =
                    cell.weight +
                    cell.step[down] * (response(cell, down) * (1 + scaled_spread * *noise) +
                                       plain_spread * *noise);
                const float upper = cell.bound[0];
                const float lower = cell.bound[1];
                const float below = moved < upper ? moved : upper;
                cell.weight = below > lower ? below : lower;
                seen[column->index] =
                    cell.weight - cell.reference + write_noise * noise[to_write_noise];
            }
        }
    }
}

void DeviceArray::pulse(const std::vector<Crossings>& list, RandomKey key) {
    ++version_;
    if (is_exact()) {
        for (const auto& [input, columns, count] : list) {
            for (const FiringLine* column = columns; column != columns + count; ++column) {
                seen_[input.index][column->index] += static_cast<float>(
                    input.is_negative == column->is_negative ? -granularity_ : granularity_);
            }
        }
    } else if (is_linear(device_.kind)) {
        pulse_with([](const Cell& cell, int down) { return 1 - cell.slope[down] * cell.weight; },
                   list, key);
    } else {
        pulse_with(
            [this](const Cell& cell, int down) { return curved_response(device_, cell, down); },
            list, key);
    }
}

void DeviceArray::add_exactly(std::int64_t input, float factor, const float* values) {
    ++version_;
    add_multiple(factor, values, seen_[input], shape().columns);
}

void DeviceArray::decay() {
    if (retention_.empty()) {
        return;
    }
    ++version_;
    const float* retention = retention_.data();
    seen_.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
        Cell& cell = cell_at(input, column);
        const float before = std::exchange(
            cell.weight, std::clamp((cell.weight - cell.reference) * *retention++ + cell.reference,
                                    cell.bound[1], cell.bound[0]));
        seen_[input][column] += cell.weight - before;
    });
}

const WeightMatrix& DeviceArray::readable() {
    const WeightParameters& weights = analog_.weights;
    if (weights.weight_precision == 0) {
        return seen_;
    }
    if (std::exchange(rounded_version_, version_) != version_) {
        rounded_ = seen_;
        const RandomKey key = key_.with(ArrayDraw::rounding, version_);
        std::int64_t index = 0;
        for (float& weight : rounded_.values()) {
            weight = reduce_precision(weight, static_cast<float>(weights.weight_precision),
                                      weights.weight_sto_round ? key.uniform(index++) : 0.5F);
        }
    }
    return rounded_;
}

const WeightMatrix* DeviceArray::magnitudes(bool are_needed) {
    if (are_needed && std::exchange(magnitudes_version_, version_) != version_) {
        magnitudes_ = readable();
        for (float& weight : magnitudes_.values()) {
            weight = std::abs(weight);
        }
    }
    return are_needed ? &magnitudes_ : nullptr;
}

float DeviceArray::conductance_of(float magnitudes, std::int64_t cells) const {
    const auto off = static_cast<float>(analog_.off_conductance);
    return off * static_cast<float>(cells) + (1 - off) * magnitudes / full_scale_;
}

ArrayView DeviceArray::view(ReadDirection direction, bool with_magnitudes) {
    const WeightMatrix& weights = readable();
    if (std::exchange(conductances_version_, version_) != version_) {
        std::fill(column_conductances_.begin(), column_conductances_.end(), 0.0F);
        for (std::int64_t input = 0; input < shape().used_rows(); ++input) {
            float* columns = column_conductances_.data() + input / shape().rows * shape().columns;
            row_conductances_[static_cast<std::size_t>(input)] = conductance_of(
                add_magnitudes(weights[input], columns, shape().columns), shape().columns);
        }
        for (float& sum : column_conductances_) {
            sum = conductance_of(sum, shape().rows);
        }
    }
    return {weights, magnitudes(with_magnitudes),
            direction == ReadDirection::forward ? row_conductances_.data()
                                                : column_conductances_.data()};
}

ArrayView DeviceArray::view_of_input(std::int64_t input, bool with_magnitudes) {
    const WeightMatrix& weights = readable();
    conductances_version_ = -1;
    std::fill(row_conductances_.begin(), row_conductances_.end(), 0.0F);
    row_conductances_[static_cast<std::size_t>(input)] =
        conductance_of(add_magnitudes(weights[input], column_conductances_.data(), shape().columns),
                       shape().columns);
    return {weights, magnitudes(with_magnitudes), row_conductances_.data()};
}

// The devices' parameters follow from the key, so only their weights are kept.
void DeviceArray::keep(Archive& archive) {
    for (Cell& cell : cells_) {
        archive(cell.weight);
    }
    archive(seen_.values(), full_scale_, version_);
    rounded_version_ = magnitudes_version_ = conductances_version_ = -1;
}

}  // namespace crosstile
