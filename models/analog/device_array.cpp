#include "models/analog/device_array.h"

#include <algorithm>
#include <utility>

#include "models/analog/cell_row.h"
#include "models/analog/converters.h"
#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "models/analog/unit_cells.h"

namespace crosstile {
namespace {

enum class ArrayDraw { parameters, stuck, lifetime, set_noise, rounding };

}  // namespace

DeviceArray::DeviceArray(const BlockShape& shape, const AnalogParameters& analog,
                         const DeviceParameters& device, RandomKey key)
    : DeviceArray(shape, analog, device, UnitCellParameters(), key) {}

DeviceArray::DeviceArray(const BlockShape& shape, const AnalogParameters& analog,
                         const DeviceParameters& device, const UnitCellParameters& cell,
                         RandomKey key)
    : analog_(analog),
      device_(device),
      model_(model_of(device)),
      key_(key),
      granularity_(granularity_of(device)),
      seen_(shape),
      row_conductances_(static_cast<std::size_t>(shape.used_rows())),
      column_conductances_(static_cast<std::size_t>(shape.used_columns())) {
    if (!model_.has_steps()) {
        return;
    }
    full_scale_ = static_cast<float>(std::max(device.w_max, -device.w_min));
    if (cell.kind == UnitCellKind::single) {
        prepare_devices();
    } else {
        unit_cells_ = make_unit_cells(shape, analog, key);
    }
}

void DeviceArray::prepare_devices() {
    const DeviceParameters& device = device_;
    const BlockShape& shape = seen_.shape();
    const auto spread = static_cast<float>(device.dw_min_std);
    spreads_ = {device.mult_noise ? spread : 0.0F, device.mult_noise ? 0.0F : spread,
                static_cast<float>(device.write_noise_std * device.dw_min)};
    if (!model_.is_linear()) {  // which vector kernels compute
        spreads_.added = spread * static_cast<float>(device.dw_min_std_add);
        spreads_.by_weight = spread * static_cast<float>(device.dw_min_std_slope);
    }
    cells_.reset(
        static_cast<Cell*>(allocate_lines(static_cast<std::size_t>(shape.cells()) * sizeof(Cell))));
    is_drawn_.resize(static_cast<std::size_t>(shape.used_rows()), 0);
    const bool may_wait = device.write_noise_std == 0 && device.lifetime <= 0 &&
                          device.corrupt_devices_prob <= 0 && !model_.has_reference();
    for (std::int64_t input = 0; !may_wait && input < shape.used_rows(); ++input) {
        draw_cells(input);
    }
    if (device.lifetime > 0) {
        retention_.resize(static_cast<std::size_t>(shape.cells()));
        fill_normal(key_.with(ArrayDraw::lifetime), retention_.data(), shape.cells());
        for (float& value : retention_) {
            const double batches = device.lifetime * (1 + device.lifetime_dtod * value);
            value = batches > 1 ? static_cast<float>(1 - 1 / batches) : 0.0F;
        }
    }
}

const float* DeviceArray::normals_of(std::int64_t input) const {
    thread_local Floats normals;
    const std::int64_t count = draws_per_cell * shape().columns;
    normals.resize(std::max(normals.size(), static_cast<std::size_t>(count)));
    fill_normal(key_.with(ArrayDraw::parameters, input), normals.data(), count);
    return normals.data();
}

void DeviceArray::draw_cells(std::int64_t input) {
    const std::int64_t columns = shape().columns;
    Cell* cells = place_of(input);
    draw_cell_row(device_, normals_of(input), key_.with(ArrayDraw::stuck), input * columns, columns,
                  cells);
    const float* seen = seen_[input];
    for (std::int64_t column = 0; column < columns; ++column) {
        cells[column].weight = seen[column];
    }
    is_drawn_[static_cast<std::size_t>(input)] = 1;
}

void DeviceArray::set_undrawn(std::int64_t input, const float* weights) {
    float* seen = seen_[input];
    const float peak = peak_of(weights, shape().columns);
    if (peak == 0) {
        std::fill_n(seen, shape().columns, 0.0F);
        return;
    }
    // Weights within the narrowest bounds that a device could draw need no draw.
    if (peak < std::min(device_.w_max * (1 - largest_normal * std::abs(device_.w_max_dtod)),
                        -device_.w_min * (1 - largest_normal * std::abs(device_.w_min_dtod)))) {
        std::copy_n(weights, shape().columns, seen);
        return;
    }
    const float* normals = normals_of(input);
    for (std::int64_t column = 0; column < shape().columns; ++column) {
        const auto [upper, lower] = draw_bounds(device_, normals + draws_per_cell * column);
        seen[column] = std::clamp(weights[column], lower, upper);
    }
}

void DeviceArray::show(const WeightMatrix& weights) {
    if (is_exact()) {
        set(weights);
        return;
    }
    ++version_;
    unit_cells_.reset();
    seen_ = weights;
}

void DeviceArray::reset(std::int64_t input, std::int64_t column, float weight) {
    ++version_;
    Cell& cell = cells_of(input)[column];
    cell.weight = std::clamp(weight + cell.reference, cell.bound[1], cell.bound[0]);
    seen_[input][column] = cell.weight - cell.reference;
}

void DeviceArray::set(const WeightMatrix& weights) {
    ++version_;
    if (unit_cells_) {
        unit_cells_->set(weights);
        return;
    }
    if (is_exact()) {
        seen_ = weights;
        const float peak = peak_of(seen_[0], static_cast<std::int64_t>(seen_.values().size()));
        full_scale_ = peak > 0 ? peak : 1.0F;
        return;
    }
    std::vector<float> noise(spreads_.write > 0 ? static_cast<std::size_t>(shape().cells()) : 0);
    fill_normal(key_.with(ArrayDraw::set_noise, version_), noise.data(), std::ssize(noise));
    const float* draw = noise.data();
    for (std::int64_t input = 0; input < shape().used_rows(); ++input) {
        if (is_drawn_[static_cast<std::size_t>(input)] == 0) {
            set_undrawn(input, weights[input]);
            continue;
        }
        for (std::int64_t column = 0; column < shape().columns; ++column) {
            Cell& cell = place_of(input)[column];
            cell.weight =
                std::clamp(weights[input][column] + cell.reference, cell.bound[1], cell.bound[0]);
            seen_[input][column] =
                cell.weight - cell.reference + (noise.empty() ? 0.0F : spreads_.write * *draw++);
        }
    }
}

WeightMatrix DeviceArray::stored() const {
    if (unit_cells_) {
        return unit_cells_->stored();
    }
    WeightMatrix weights = seen_;
    if (!is_exact()) {
        weights.for_each_cell(
            [&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
                if (is_drawn_[static_cast<std::size_t>(input)] != 0) {
                    const Cell& cell = place_of(input)[column];
                    weights[input][column] = cell.weight - cell.reference;
                }
            });
    }
    return weights;
}

void DeviceArray::add_exactly(std::int64_t input, float factor, const float* values) {
    ++version_;
    add_multiple(factor, values, seen_[input], shape().columns);
}

void DeviceArray::decay() {
    if (unit_cells_) {
        unit_cells_->decay();
    }
    if (retention_.empty()) {
        return;
    }
    ++version_;
    const float* retention = retention_.data();
    seen_.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
        Cell& cell = place_of(input)[column];
        const float before = std::exchange(
            cell.weight, std::clamp((cell.weight - cell.reference) * *retention++ + cell.reference,
                                    cell.bound[1], cell.bound[0]));
        seen_[input][column] += cell.weight - before;
    });
}

const WeightMatrix& DeviceArray::readable() {
    if (unit_cells_ && unit_cells_->version() != unit_cells_version_) {
        unit_cells_version_ = unit_cells_->version();
        unit_cells_->combine(seen_);
        ++version_;
    }
    const WeightParameters& weights = analog_.weights;
    if (weights.weight_precision == 0) {
        return seen_;
    }
    if (renews(rounded_version_)) {
        rounded_ = seen_;
        const RandomKey key =
            key_.with(ArrayDraw::rounding, unit_cells_ ? unit_cells_version_ : version_);
        std::int64_t index = 0;
        for (float& weight : rounded_.values()) {
            weight = reduce_precision(weight, static_cast<float>(weights.weight_precision),
                                      weights.weight_sto_round ? key.uniform(index++) : 0.5F);
        }
    }
    return rounded_;
}

const WeightMatrix* DeviceArray::magnitudes(bool are_needed) {
    if (are_needed && renews(magnitudes_version_)) {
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
    if (renews(conductances_version_)) {
        std::fill(column_conductances_.begin(), column_conductances_.end(), 0.0F);
        const std::int64_t arrays = unit_cells_ ? analog_.unit_cell.arrays() : 1;
        for (std::int64_t input = 0; input < shape().used_rows(); ++input) {
            float* columns = column_conductances_.data() + input / shape().rows * shape().columns;
            row_conductances_[static_cast<std::size_t>(input)] = conductance_of(
                unit_cells_ ? unit_cells_->add_magnitudes(input, columns)
                            : add_magnitudes(weights[input], columns, shape().columns),
                arrays * shape().columns);
        }
        for (float& sum : column_conductances_) {
            sum = conductance_of(sum, arrays * shape().rows);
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
    if (unit_cells_) {
        unit_cells_->keep(archive);
        unit_cells_version_ = -1;
        return;
    }
    for (std::int64_t input = 0; !is_exact() && input < shape().used_rows(); ++input) {
        Cell* cells = cells_of(input);
        for (std::int64_t column = 0; column < shape().columns; ++column) {
            archive(cells[column].weight);
        }
    }
    archive(seen_.values(), full_scale_, version_);
    rounded_version_ = magnitudes_version_ = conductances_version_ = -1;
}

}  // namespace crosstile
