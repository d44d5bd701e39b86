#include "models/analog/analog_tile.h"

#include <algorithm>
#include <numeric>

#include "models/analog/converters.h"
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
    compensation
};

}  // namespace

AnalogTile::AnalogTile(const BlockShape& shape, const AnalogParameters& parameters, RandomKey key,
                       std::int64_t slice, ThreadPool* pool)
    : shape_(shape),
      parameters_(parameters),
      key_(key),
      slice_(slice),
      pool_(pool),
      weights_(shape, parameters, parameters.device, key.with(Purpose::weights)),
      forward_(parameters, parameters.forward, ReadDirection::forward),
      backward_(parameters, parameters.backward, ReadDirection::backward) {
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
    const bool is_scaled = options.weight_scaling_omega > 0;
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
        peak = is_scaled && options.weight_scaling_columnwise ? peak : tile_peak;
        peak = peak > 0 ? peak : 1.0F;
        scales_.push_back(
            static_cast<float>(worth * (is_scaled ? peak / options.weight_scaling_omega : 1.0)));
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
        stored[input][column] =
            static_cast<float>(share * (is_scaled ? options.weight_scaling_omega : peaks[output]));
    });
    return stored;
}

void AnalogTile::set_weights(const WeightMatrix& weights) {
    if (model_of(parameters_.device).drifts()) {
        targets_ = encode(weights);
        programmed_readout_.reset();
        weights_.set(targets_);
    } else {
        weights_.set(encode(weights));
    }
}

WeightMatrix AnalogTile::weights() const {
    WeightMatrix weights = model_of(parameters_.device).drifts() ? targets_ : weights_.stored();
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

double AnalogTile::mean_readout(RandomKey key, std::vector<ReadActivity>& reads) {
    std::vector<float> one_hot(static_cast<std::size_t>(shape_.used_rows()), 0.0F);
    std::vector<float> line(static_cast<std::size_t>(shape_.used_columns()));
    double sum = 0;
    for (std::int64_t input = 0; input < shape_.used_rows(); ++input) {
        one_hot[static_cast<std::size_t>(input)] = 1;
        forward_.run(weights_.view(ReadDirection::forward, forward_.needs_magnitudes()), key,
                     {.user = -1, .first = input, .count = 1}, {one_hot.data()}, {line.data()},
                     &reads.emplace_back());
        one_hot[static_cast<std::size_t>(input)] = 0;
        sum = std::accumulate(line.begin(), line.end(), sum,
                              [](double total, float value) { return total + std::abs(value); });
    }
    return sum / static_cast<double>(shape_.used_rows() * shape_.used_columns());
}

void AnalogTile::age(double seconds, std::vector<ReadActivity>& reads) {
    const DeviceParameters& device = parameters_.device;
    if (device.drift_compensation && !programmed_readout_) {
        weights_.set(
            model_of(device).aged(device, targets_, std::nullopt, key_.with(Purpose::pcm)));
        programmed_readout_ = mean_readout(key_.with(Purpose::compensation), reads);
    }
    weights_.set(model_of(device).aged(device, targets_, seconds, key_.with(Purpose::pcm)));
    if (programmed_readout_) {
        const double readout =
            mean_readout(key_.with(Purpose::compensation, std::llround(seconds)), reads);
        compensation_ = readout > 0 && *programmed_readout_ > 0
                            ? static_cast<float>(*programmed_readout_ / readout)
                            : 1.0F;
    }
}

Vectors<const float> AnalogTile::scaled_gradients(Vectors<const float> gradients,
                                                  std::int64_t count) {
    if (scales_.empty()) {
        return gradients;
    }
    scratch_.resize(static_cast<std::size_t>(count) * scales_.size());
    const Vectors<float> scaled{scratch_.data(), shape_.used_columns()};
    for (std::int64_t vector = 0; vector < count; ++vector) {
        std::transform(scales_.begin(), scales_.end(), gradients[vector], scaled[vector],
                       std::multiplies<>());
    }
    return {scaled.data, scaled.stride};
}

void AnalogTile::read(ReadDirection direction, const BurstPosition& burst,
                      Vectors<const float> inputs, Vectors<float> outputs,
                      std::vector<ReadActivity>& activity) {
    const bool is_forward = direction == ReadDirection::forward;
    const bool reads_both = reads_fast_array(parameters_.optimizer);
    const std::size_t first = activity.size();
    activity.resize(first + static_cast<std::size_t>(burst.count * reads_per_vector()));
    AnalogRead& kind = is_forward ? forward_ : backward_;
    inputs = is_forward ? inputs : scaled_gradients(inputs, burst.count);
    kind.run(weights_.view(direction, kind.needs_magnitudes()), key_.with(Purpose::read, direction),
             burst, inputs, outputs, &activity[first], pool_);
    if (reads_both) {
        add_fast_array(direction, burst, inputs, outputs, &activity[first]);
    }
    for (std::int64_t vector = 0;
         is_forward && (!scales_.empty() || compensation_ != 1) && vector < burst.count; ++vector) {
        float* results = outputs[vector];
        const float* scales = scales_.empty() ? nullptr : scales_.data();
        const float compensation = compensation_;
        const std::int64_t width = shape_.used_columns();
        if (scales == nullptr) {
            multiply_into(results, compensation, results, width);
            continue;
        }
#pragma omp simd
        for (std::int64_t output = 0; output < width; ++output) {
            results[output] *= compensation * scales[output];
        }
    }
}

std::int64_t AnalogTile::reads_per_vector() const {
    return reads_fast_array(parameters_.optimizer) ? 2 : 1;
}

bool AnalogTile::share_forward_reads() {
    // A view brings what it derives from the weights up to date.
    static_cast<void>(weights_.view(ReadDirection::forward, forward_.needs_magnitudes()));
    if (fast_ && reads_fast_array(parameters_.optimizer)) {
        static_cast<void>(fast_->view(ReadDirection::forward, forward_.needs_magnitudes()));
    }
    return forward_.is_reentrant();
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
    d = scaled_gradients(d, burst.count);
    const RandomKey key = key_.with(Purpose::update, burst.user, burst.step);
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        for (std::int64_t group = 0; group < shape_.groups; ++group) {
            optimizers_[static_cast<std::size_t>(group)]->update(
                x[vector] + group * shape_.rows, d[vector] + group * shape_.columns,
                {key.with((burst.first + vector) * shape_.groups + group), learning_rate,
                 vectors_per_step_},
                activity);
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
}

void AnalogTile::decay() {
    weights_.decay();
    if (fast_) {
        fast_->decay();
    }
}

void AnalogTile::keep(Archive& archive) {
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
}

}  // namespace crosstile
