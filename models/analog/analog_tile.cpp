#include "models/analog/analog_tile.h"

#include <algorithm>
#include <numeric>

#include "models/analog/converters.h"
#include "models/analog/inference_device.h"
#include "models/analog/optimizer_traits.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

enum class Purpose {
    weights,
    fast_array,
    read,
    read_fast_array,
    update,
    end_step,
    pcm,
    compensation,
    refresh,
    programming
};

}  // namespace

AnalogTile::AnalogTile(const BlockShape& shape, const AnalogParameters& parameters, RandomKey key,
                       std::int64_t slice, ThreadPool* pool)
    : shape_(shape),
      parameters_(parameters),
      key_(key),
      slice_(slice),
      pool_(pool),
      weights_(shape, parameters, parameters.device, parameters.unit_cell,
               key.with(Purpose::weights)),
      forward_(parameters, parameters.forward, ReadDirection::forward),
      backward_(parameters, parameters.backward, ReadDirection::backward),
      refresh_clock_(parameters) {
    if (parameters.masks_gradients && has_optimizer(parameters)) {
        mask_.emplace(shape.used_columns());
    }
    if (traits_of(parameters.optimizer).has_fast_array) {
        fast_
            .emplace(shape, parameters, parameters.optimizer.fast_device,
                     key.with(Purpose::fast_array))
            .set(WeightMatrix(shape));
    }
    for (std::int64_t group = 0; group < shape.groups && has_optimizer(parameters); ++group) {
        optimizers_.push_back(make_optimizer({parameters, weights_, fast_ ? &*fast_ : nullptr,
                                              group * shape.rows, group * shape.columns}));
    }
}

WeightMatrix AnalogTile::encode(const WeightMatrix& weights) {
    const WeightParameters& options = parameters_.weights;
    const double omega = fixed_scales_.empty() ? options.weight_scaling_omega : 1.0;
    const bool is_scaled = omega > 0;
    if (!is_scaled && options.weight_slices == 1) {
        return weights;
    }
    std::vector<float> all_peaks(static_cast<std::size_t>(shape_.used_columns()), 0.0F);
    float* peaks = all_peaks.data();
    weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        peaks[output] = std::max(peaks[output], std::abs(weights[input][column]));
    });
    const float tile_peak = peak_of(peaks, shape_.used_columns());
    // With slices, a weight's magnitude is a whole number, and this tile holds one of its digits.
    const double digits = std::exp2(options.slice_bits) - 1;
    const double levels = std::exp2(options.slice_bits * options.weight_slices) - 1;
    const double place = std::exp2(options.slice_bits * (options.weight_slices - 1 - slice_));
    const double worth = options.weight_slices == 1 ? 1.0 : place * digits / levels;
    scales_.clear();
    for (float& peak : all_peaks) {
        if (fixed_scales_.empty()) {
            peak = is_scaled && options.weight_scaling_columnwise ? peak : tile_peak;
        } else {  // a slice has no digits for a weight beyond its scale
            peak = std::max(fixed_scales_[scales_.size()], options.weight_slices > 1 ? peak : 0.0F);
        }
        peak = peak > 0 ? peak : 1.0F;
        scales_.push_back(static_cast<float>(worth * (is_scaled ? peak / omega : 1.0)));
    }
    WeightMatrix stored(shape_);
    weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        double share = weights[input][column] / peaks[output];
        if (options.weight_slices > 1) {
            share = std::copysign(
                std::fmod(std::floor(std::round(std::abs(share) * levels) / place), digits + 1) /
                    digits,
                share);
        }
        stored[input][column] = static_cast<float>(share * (is_scaled ? omega : peaks[output]));
    });
    return stored;
}

const IntegerProduct& AnalogTile::integer_product() {
    return integers_ ? *integers_ : integers_.emplace(weights_.stored(), parameters_.operands);
}

void AnalogTile::update_by_integers(std::int64_t count, Vectors<const float> x,
                                    Vectors<const float> d, double learning_rate,
                                    UpdateActivity& activity) {
    integers_.reset();
    scratch_.resize(static_cast<std::size_t>(shape_.used_rows() + shape_.used_columns()));
    float* inputs = scratch_.data();
    float* gradients = inputs + shape_.used_rows();
    const std::int64_t bits = parameters_.operands.input_bits;
    for (std::int64_t vector = 0; vector < count; ++vector) {
        IntegerProduct::round(x[vector], inputs, shape_.groups, shape_.rows, bits);
        IntegerProduct::round(d[vector], gradients, shape_.groups, shape_.columns, bits);
        for (std::int64_t input = 0; input < shape_.used_rows(); ++input) {
            weights_.add_exactly(input, static_cast<float>(-learning_rate) * inputs[input],
                                 gradients + input / shape_.rows * shape_.columns);
        }
    }
    activity.updates.resize(activity.updates.size() +
                            static_cast<std::size_t>(count * shape_.groups));
}

void AnalogTile::set_weights(const WeightMatrix& weights) {
    integers_.reset();
    programmed_readouts_.clear();
    compensation_.clear();
    if (model_of(parameters_.device).drifts()) {
        targets_ = encode(weights);
        weights_.set(targets_);
    } else {
        targets_ = {};
        weights_.set(encode(weights));
    }
}

WeightMatrix AnalogTile::weights() const {
    WeightMatrix weights = targets_.values().empty() ? weights_.stored() : targets_;
    if (fast_ && reads_fast_array(parameters_.optimizer)) {
        add_multiple(static_cast<float>(parameters_.optimizer.gamma), fast_->stored()[0],
                     weights[0], static_cast<std::int64_t>(weights.values().size()));
    }
    if (!scales_.empty()) {
        weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
            weights[input][column] *= scales_[static_cast<std::size_t>(output)];
        });
    }
    return weights;
}

std::vector<double> AnalogTile::means_of(std::vector<double> column_sums) const {
    std::int64_t reads = shape_.used_rows();
    if (!parameters_.device.compensate_columns) {
        column_sums = {std::accumulate(column_sums.begin(), column_sums.end(), 0.0)};
        reads *= shape_.used_columns();
    }
    for (double& sum : column_sums) {
        sum /= static_cast<double>(reads);
    }
    return column_sums;
}

std::vector<double> AnalogTile::mean_readouts(RandomKey key, std::vector<ReadActivity>& reads) {
    std::vector<float> one_hot(static_cast<std::size_t>(shape_.used_rows()), 0.0F);
    std::vector<float> line(static_cast<std::size_t>(shape_.used_columns()));
    std::vector<double> sums(line.size(), 0.0);
    key = programming_ == 0 ? key : key.with(Purpose::programming, programming_);
    for (std::int64_t input = 0; input < shape_.used_rows(); ++input) {
        one_hot[static_cast<std::size_t>(input)] = 1;
        forward_.run(weights_.view(ReadDirection::forward, forward_.needs_magnitudes()), key,
                     {.user = -1, .first = input, .count = 1}, {one_hot.data()}, {line.data()},
                     &reads.emplace_back());
        one_hot[static_cast<std::size_t>(input)] = 0;
        for (std::size_t output = 0; output < line.size(); ++output) {
            sums[output] += std::abs(line[output]);
        }
    }
    return means_of(std::move(sums));
}

RandomKey AnalogTile::programming_key() const {
    return programming_ == 0 ? key_.with(Purpose::pcm)
                             : key_.with(Purpose::programming, programming_);
}

void AnalogTile::take_reference(std::vector<ReadActivity>& reads) {
    const DeviceParameters& device = parameters_.device;
    if (device.compensate_to_targets) {
        std::vector<double> sums(static_cast<std::size_t>(shape_.used_columns()), 0.0);
        targets_.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
            sums[static_cast<std::size_t>(output)] +=
                std::abs(parameters_.forward.out_scale * targets_[input][column]);
        });
        programmed_readouts_ = means_of(std::move(sums));
        return;
    }
    weights_.show(drift_model_of(device)->aged(device, targets_, std::nullopt, programming_key()));
    programmed_readouts_ = mean_readouts(key_.with(Purpose::compensation), reads);
}

void AnalogTile::age(double seconds, std::vector<ReadActivity>& reads) {
    const DeviceParameters& device = parameters_.device;
    if (drift_model_of(device) == nullptr) {
        return;
    }
    if (targets_.values().empty()) {
        targets_ = weights_.stored();
    }
    if (device.drift_compensation && programmed_readouts_.empty()) {
        take_reference(reads);
    }
    weights_.show(drift_model_of(device)->aged(device, targets_, seconds, programming_key()));
    if (programmed_readouts_.empty()) {
        return;
    }
    const std::vector<double> readouts =
        mean_readouts(key_.with(Purpose::compensation, std::llround(seconds)), reads);
    compensation_.resize(static_cast<std::size_t>(shape_.used_columns()));
    for (std::size_t output = 0; output < compensation_.size(); ++output) {
        const double then = programmed_readouts_[output % readouts.size()];
        const double now = readouts[output % readouts.size()];
        compensation_[output] = now > 0 && then > 0 ? static_cast<float>(then / now) : 1.0F;
    }
}

void AnalogTile::program_again(std::int64_t programming) {
    programming_ = programming;
    programmed_readouts_.clear();
}

std::vector<WeightMatrix> AnalogTile::conductances(double seconds) const {
    const InferenceDevice* model = inference_model_of(parameters_.device);
    if (model == nullptr || targets_.values().empty()) {
        return {};
    }
    return model->conductances(parameters_.device, targets_, seconds, programming_key());
}

Vectors<const float> AnalogTile::scaled_gradients(Vectors<const float> gradients,
                                                  const BurstPosition& burst, bool is_masked) {
    if (scales_.empty() && !is_masked) {
        return gradients;
    }
    const std::int64_t width = shape_.used_columns();
    thread_local std::vector<float> room;
    room.resize(static_cast<std::size_t>(burst.count * width));
    const Vectors<float> scaled{room.data(), width};
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        if (scales_.empty()) {
            std::copy_n(gradients[vector], width, scaled[vector]);
        } else {
            std::transform(scales_.begin(), scales_.end(), gradients[vector], scaled[vector],
                           std::multiplies<>());
        }
    }
    if (is_masked && mask_) {
        mask_->apply(burst, scaled);
    }
    return {scaled.data, scaled.stride};
}

void AnalogTile::scale_outputs(Vectors<float> outputs, std::int64_t count) const {
    const std::int64_t width = shape_.used_columns();
    const bool has_both = !scales_.empty() && !compensation_.empty();
    const std::vector<float>& any = scales_.empty() ? compensation_ : scales_;
    const float* factors = any.data();
    const float* compensation = compensation_.data();
    for (std::int64_t vector = 0; !any.empty() && vector < count; ++vector) {
        float* results = outputs[vector];
        if (has_both) {
#pragma omp simd
            for (std::int64_t output = 0; output < width; ++output) {
                results[output] *= compensation[output] * factors[output];
            }
            continue;
        }
#pragma omp simd
        for (std::int64_t output = 0; output < width; ++output) {
            results[output] *= factors[output];
        }
    }
}

void AnalogTile::read(ReadDirection direction, const BurstPosition& burst,
                      Vectors<const float> inputs, Vectors<float> outputs,
                      std::vector<ReadActivity>& activity) {
    const bool is_forward = direction == ReadDirection::forward;
    const bool reads_both = reads_fast_array(parameters_.optimizer);
    const std::size_t first = activity.size();
    activity.resize(first + static_cast<std::size_t>(burst.count * reads_per_vector()));
    if (has_digital_tiles(parameters_)) {
        integer_product().multiply(direction, inputs, outputs, burst.count);
        return;
    }
    AnalogRead& kind = is_forward ? forward_ : backward_;
    inputs = is_forward ? inputs : scaled_gradients(inputs, burst, mask_.has_value());
    kind.run(weights_.view(direction, kind.needs_magnitudes()), key_.with(Purpose::read, direction),
             burst, inputs, outputs, &activity[first], pool_);
    if (reads_both) {
        add_fast_array(direction, burst, inputs, outputs, &activity[first]);
    }
    if (is_forward && mask_) {
        const double bound = parameters_.forward.out_scale * forward_.output_bound();
        mask_->record(burst, outputs, static_cast<float>(0.999 * std::abs(bound)));
    }
    if (is_forward) {
        scale_outputs(outputs, burst.count);
    }
}

std::int64_t AnalogTile::reads_per_vector() const {
    return reads_fast_array(parameters_.optimizer) ? 2 : 1;
}

bool AnalogTile::share_forward_reads() {
    if (has_digital_tiles(parameters_)) {
        integer_product();
        return true;
    }
    return share_reads(ReadDirection::forward, forward_);
}

bool AnalogTile::share_backward_reads() {
    return !has_digital_tiles(parameters_) && share_reads(ReadDirection::backward, backward_);
}

bool AnalogTile::share_reads(ReadDirection direction, const AnalogRead& read) {
    static_cast<void>(weights_.view(direction, read.needs_magnitudes()));
    if (fast_ && reads_fast_array(parameters_.optimizer)) {
        static_cast<void>(fast_->view(direction, read.needs_magnitudes()));
    }
    return read.is_reentrant() && !mask_;
}

void AnalogTile::add_fast_array(ReadDirection direction, const BurstPosition& burst,
                                Vectors<const float> inputs, Vectors<float> outputs,
                                ReadActivity* activity) {
    const bool is_forward = direction == ReadDirection::forward;
    const std::int64_t width = is_forward ? shape_.used_columns() : shape_.used_rows();
    std::vector<float> results(static_cast<std::size_t>(burst.count * width));
    std::vector<ReadActivity> reads(static_cast<std::size_t>(burst.count));
    AnalogRead& kind = is_forward ? forward_ : backward_;
    BurstPosition own = burst;
    own.user = -2 - burst.user;  // its noise manager keeps its own running mean
    kind.run(fast_.value().view(direction, kind.needs_magnitudes()),
             key_.with(Purpose::read_fast_array, direction), own, inputs, {results.data(), width},
             reads.data(), pool_);
    for (std::int64_t vector = burst.count; vector-- > 0;) {
        add_multiple(static_cast<float>(parameters_.optimizer.gamma),
                     results.data() + vector * width, outputs[vector], width);
        activity[2 * vector] = activity[vector];
        activity[2 * vector + 1] = reads[static_cast<std::size_t>(vector)];
    }
}

void AnalogTile::update(const BurstPosition& burst, Vectors<const float> x, Vectors<const float> d,
                        double learning_rate, UpdateActivity& activity) {
    if (has_digital_tiles(parameters_)) {
        update_by_integers(burst.count, x, d, learning_rate, activity);
        return;
    }
    d = scaled_gradients(d, burst, false);  // as in aihwkit, the mask spares the update
    const RandomKey key = key_.with(Purpose::update, burst.user, burst.step);
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        for (std::int64_t group = 0; group < shape_.groups; ++group) {
            optimizers_[static_cast<std::size_t>(group)]->update(
                x[vector] + group * shape_.rows, d[vector] + group * shape_.columns,
                {key.with((burst.first + vector) * shape_.groups + group), learning_rate,
                 vectors_per_step_},
                activity);
        }
        if (refresh_clock_.is_due_after_vector(vectors_per_step_)) {
            weights_.unit_cells()->refresh(key.with(Purpose::refresh, burst.first + vector),
                                           activity.updates.size() - 1, activity.refreshes);
        }
        if (++vectors_updated_ == vectors_per_step_) {
            vectors_updated_ = 0;
            decay();
        }
    }
}

void AnalogTile::end_step(std::int64_t step, UpdateActivity& activity) {
    for (std::size_t group = 0; group < optimizers_.size(); ++group) {
        optimizers_[group]->end_step(step, key_.with(Purpose::end_step, step, group), activity);
    }
    if (refresh_clock_.is_due_after_step(step)) {
        weights_.unit_cells()->refresh(key_.with(Purpose::refresh, step), 0, activity.refreshes);
    }
}

void AnalogTile::decay() {
    weights_.decay();
    if (fast_) {
        fast_->decay();
    }
}

void AnalogTile::keep(Archive& archive) {
    integers_.reset();
    weights_.keep(archive);
    if (fast_) {
        fast_->keep(archive);
    }
    forward_.keep(archive);
    backward_.keep(archive);
    for (const auto& optimizer : optimizers_) {
        optimizer->keep(archive);
    }
    archive(scales_);
    refresh_clock_.keep(archive);
}

}  // namespace crosstile
