#include "sim/values/aware_block.h"

#include <algorithm>
#include <numeric>

#include "models/analog/product.h"
#include "sim/values/weight_modifier.h"

namespace crosstile {
namespace {

enum class AwareDraw { modifier, read, rounding };

/// Replaces each weight by change(weight, its output's entry of `by_output`).
template <typename Change>
void change_by_output(WeightMatrix& weights, const std::vector<float>& by_output, Change change) {
    const BlockShape shape = weights.shape();
    for (std::int64_t input = 0; input < shape.used_rows(); ++input) {
        float* line = weights[input];
        const float* own = by_output.data() + input / shape.rows * shape.columns;
#pragma omp simd
        for (std::int64_t column = 0; column < shape.columns; ++column) {
            line[column] = change(line[column], own[column]);
        }
    }
}

std::vector<float> output_peaks(const WeightMatrix& weights) {
    const BlockShape shape = weights.shape();
    std::vector<float> peaks(static_cast<std::size_t>(shape.used_columns()), 0.0F);
    for (std::int64_t input = 0; input < shape.used_rows(); ++input) {
        const float* line = weights[input];
        float* own = peaks.data() + input / shape.rows * shape.columns;
#pragma omp simd
        for (std::int64_t column = 0; column < shape.columns; ++column) {
            const float magnitude = std::abs(line[column]);
            own[column] = magnitude > own[column] ? magnitude : own[column];
        }
    }
    return peaks;
}

/// Changes `scales` so that the largest of `stored`, in each output or in all, becomes `largest`.
void rescale(const WeightMatrix& stored, bool by_output, double largest,
             std::vector<float>& scales) {
    const std::vector<float> peaks = output_peaks(stored);
    const float highest = std::ranges::max(peaks);
    for (std::size_t output = 0; output < scales.size(); ++output) {
        const float peak = by_output ? peaks[output] : highest;
        scales[output] *= peak > 0 ? peak / static_cast<float>(largest) : 1.0F;
    }
}

double deviation_of(const WeightMatrix& weights) {
    double sum = 0;
    double squares = 0;
    for (const double weight : weights.values()) {  // the padding is zero
        sum += weight;
        squares += weight * weight;
    }
    const auto cells = static_cast<double>(weights.shape().cells());
    return std::sqrt(std::max(squares - sum * sum / cells, 0.0) / std::max(cells - 1, 1.0));
}

struct ProductScratch {
    Floats operands;
    Floats results;
};

/// Zeroed operands, and room for the results, of `count` vectors.
std::pair<Vectors<float>, Vectors<float>> product_room(std::int64_t count, std::int64_t from,
                                                       std::int64_t to) {
    thread_local ProductScratch scratch;
    scratch.operands.assign(static_cast<std::size_t>(count * room_for(from)), 0.0F);
    scratch.results.resize(
        std::max(scratch.results.size(), static_cast<std::size_t>(count * room_for(to))));
    return {{scratch.operands.data(), room_for(from)}, {scratch.results.data(), room_for(to)}};
}

}  // namespace

AwareBlock::AwareBlock(AnalogTile& tile, const AnalogParameters& analog,
                       HardwareAwareOptions options, WeightMatrix weights, RandomKey key)
    : tile_(tile),
      analog_(analog),
      options_(std::move(options)),
      key_(key),
      weights_(std::move(weights)),
      scales_(tile.fixed_scales()),
      range_(options_.input_range, tile.forward_read().input_range()),
      noisy_array_(weights_.shape(), analog, exact_device_, key.with(AwareDraw::rounding)),
      gradient_({weights_.shape().columns, weights_.shape().rows, weights_.shape().groups}) {
    const auto outputs = static_cast<std::size_t>(weights_.shape().used_columns());
    factors_.assign(options_.out_scaling_columnwise ? outputs : 1, 1.0F);
    if (scales_.empty()) {
        scales_.assign(outputs, 1.0F);
        if (const WeightParameters& mapping = analog.weights; mapping.weight_scaling_omega > 0) {
            rescale(weights_, mapping.weight_scaling_columnwise, mapping.weight_scaling_omega,
                    scales_);
        }
    }
}

float AwareBlock::factor_of(std::int64_t output) const {
    return factors_[factors_.size() == 1 ? 0 : static_cast<std::size_t>(output)];
}

std::vector<float> AwareBlock::whole_scales() const {
    std::vector<float> scales = scales_;
    for (std::int64_t output = 0; output < std::ssize(scales); ++output) {
        scales[static_cast<std::size_t>(output)] *= factor_of(output);
    }
    return scales;
}

WeightMatrix AwareBlock::stored() const {
    WeightMatrix stored = weights_;
    change_by_output(stored, scales_, std::divides<>());
    return stored;
}

WeightMatrix AwareBlock::weights() const {
    WeightMatrix weights = weights_;
    weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        weights[input][column] *= factor_of(output);
    });
    return weights;
}

void AwareBlock::begin_step(std::int64_t step) {
    if (has_digital_tiles(analog_)) {  // which have no noise but their own rounding
        noisy_weights_ = weights_;
        tile_.set_weights(weights_);
        return;
    }
    noisy_weights_ = stored();
    modify_weights(options_.modifier, analog_, step, key_.with(AwareDraw::modifier, step),
                   noisy_weights_);
    noisy_array_.set(noisy_weights_);
    // Once a view is up to date, threads may ask for it at once.
    noisy_weights_ =
        noisy_array_.view(ReadDirection::forward, tile_.forward_read().needs_magnitudes()).weights;
    read_scales_ = whole_scales();
    change_by_output(noisy_weights_, read_scales_, std::multiplies<>());
    tile_.forward_read().set_input_range(range_.value());
}

void AwareBlock::forward(const BurstPosition& burst, Vectors<const float> x, Vectors<float> y) {
    thread_local std::vector<ReadActivity> unused;
    if (has_digital_tiles(analog_)) {
        unused.clear();
        tile_.read(ReadDirection::forward, burst, x, y, unused);
        return;
    }
    unused.resize(static_cast<std::size_t>(burst.count));
    AnalogRead& read = tile_.forward_read();
    read.run(noisy_array_.view(ReadDirection::forward, read.needs_magnitudes()),
             key_.with(AwareDraw::read), burst, x, y, unused.data());
    const float* scales = read_scales_.data();
    const std::int64_t width = std::ssize(read_scales_);
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        float* results = y[vector];
#pragma omp simd
        for (std::int64_t output = 0; output < width; ++output) {
            results[output] *= scales[output];
        }
    }
}

void AwareBlock::backward(Vectors<const float> d, Vectors<float> dx, std::int64_t count) const {
    const BlockShape& shape = weights_.shape();
    const auto [operands, results] = product_room(count, shape.used_columns(), shape.used_rows());
    for (std::int64_t vector = 0; vector < count; ++vector) {
        std::copy_n(d[vector], shape.used_columns(), operands[vector]);
    }
    multiply(noisy_weights_, ReadDirection::backward, {operands.data, operands.stride}, results,
             count);
    for (std::int64_t vector = 0; vector < count; ++vector) {
        std::copy_n(results[vector], shape.used_rows(), dx[vector]);
    }
}

void AwareBlock::add_range_gradient(std::int64_t group, const float* x, const float* d) {
    const BlockShape& shape = weights_.shape();
    const float range = range_.value();
    for (std::int64_t row = 0; row < shape.rows; ++row) {
        if (std::abs(x[row]) >= range) {
            range_.add_clipped(x[row],
                               std::inner_product(d, d + shape.columns,
                                                  noisy_weights_[group * shape.rows + row], 0.0F));
        }
    }
}

// The sum of the outer products is one product, in which the inputs stand for the weights.
void AwareBlock::add_gradients(Vectors<const float> x, Vectors<const float> d, std::int64_t count) {
    const BlockShape& shape = weights_.shape();
    if (inputs_.shape().rows != count) {
        inputs_ = WeightMatrix({count, shape.rows});
    }
    const auto [transposed, sums] = product_room(shape.columns, count, shape.rows);
    for (std::int64_t group = 0; group < shape.groups; ++group) {
        for (std::int64_t vector = 0; vector < count; ++vector) {
            const float* inputs = x[vector] + group * shape.rows;
            const float* gradients = d[vector] + group * shape.columns;
            if (range_.clip(inputs, shape.rows, inputs_[vector]) && range_.learns()) {
                add_range_gradient(group, inputs, gradients);
            }
            for (std::int64_t column = 0; column < shape.columns; ++column) {
                transposed[column][vector] = gradients[column];
            }
        }
        multiply(inputs_, ReadDirection::forward, {transposed.data, transposed.stride}, sums,
                 shape.columns);
        for (std::int64_t column = 0; column < shape.columns; ++column) {
            add_multiple(1, sums[column], gradient_[group * shape.columns + column], shape.rows);
        }
    }
}

void AwareBlock::step_out_scales(const DigitalOptimizer& optimizer, double rate,
                                 const WeightMatrix& gradient) {
    // An output is its factor times the inputs times the noisy weights without that factor.
    std::vector<float> sums(factors_.size(), 0.0F);
    gradient.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        sums[sums.size() == 1 ? 0 : static_cast<std::size_t>(output)] +=
            gradient[input][column] * noisy_weights_[input][column];
    });
    std::ranges::transform(sums, factors_, sums.begin(),
                           [](float sum, float factor) { return factor != 0 ? sum / factor : 0; });
    factor_step_.take(optimizer, rate, factors_, sums);
}

void AwareBlock::end_step(const DigitalOptimizer& optimizer, double rate) {
    WeightMatrix gradient(weights_.shape());
    const std::int64_t rows = weights_.shape().rows;
    for (std::int64_t input = 0; input < weights_.shape().used_rows(); ++input) {
        const float* from = gradient_[input / rows * weights_.shape().columns] + input % rows;
        for (std::int64_t column = 0; column < weights_.shape().columns; ++column) {
            gradient[input][column] = from[column * gradient_.stride()];
        }
    }
    std::ranges::fill(gradient_.values(), 0.0F);

    DigitalOptimizer without_decay = optimizer;
    without_decay.weight_decay = 0;
    if (options_.learn_out_scaling) {
        std::vector<float> used = factors_;
        used.resize(scales_.size(), factors_[0]);
        step_out_scales(without_decay, rate, gradient);
        change_by_output(gradient, used, std::multiplies<>());
    }
    weight_step_.take(optimizer, rate, weights_.values(), gradient.values());
    range_.end_step(without_decay, rate);
    clip();
    remap();
}

void AwareBlock::clip() {
    const WeightClip& clip = options_.clip;
    double limit = clip.type == ClipType::none ? 0.0 : clip.fixed_value;
    if (clip.type == ClipType::layer_gaussian || clip.type == ClipType::average_channel_max) {
        const WeightMatrix held = stored();
        const std::vector<float> peaks = output_peaks(held);
        const double own = clip.type == ClipType::layer_gaussian
                               ? clip.sigma * deviation_of(held)
                               : std::accumulate(peaks.begin(), peaks.end(), 0.0) /
                                     static_cast<double>(peaks.size());
        limit = limit > 0 ? std::min(limit, own) : own;
    }
    if (limit > 0) {
        change_by_output(weights_, scales_,
                         [most = static_cast<float>(limit)](float weight, float scale) {
                             const float bound = most * std::abs(scale);
                             const float capped = weight < bound ? weight : bound;
                             return capped > -bound ? capped : -bound;
                         });
    }
}

void AwareBlock::remap() {
    if (options_.remap.type == RemapType::none) {
        return;
    }
    if (options_.learn_out_scaling) {
        scales_ = whole_scales();
        weights_ = weights();
        std::ranges::fill(factors_, 1.0F);
    }
    rescale(stored(), options_.remap.type == RemapType::channelwise_symmetric,
            options_.remap.remapped_wmax, scales_);
}

void AwareBlock::program() {
    std::vector<float> scales = whole_scales();
    for (float& scale : scales) {
        scale = scale != 0 ? std::abs(scale) : 1.0F;
    }
    if (!has_digital_tiles(analog_)) {
        tile_.fix_scales(std::move(scales));
    }
    tile_.set_weights(weights());
    tile_.forward_read().set_input_range(range_.value());
}

void AwareBlock::keep(Archive& archive) {
    archive(weights_.values(), scales_, factors_);
    noisy_array_.keep(archive);  // stochastic rounding counts its versions
    range_.keep(archive);
    weight_step_.keep(archive);
    factor_step_.keep(archive);
}

}  // namespace crosstile
