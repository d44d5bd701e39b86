#include "models/analog/inference_device.h"

#include <bit>

#include "models/analog/noise.h"
#include "models/analog/product.h"

namespace crosstile {

/// A block's cells at one time, an input's line after the other.
class InferenceDevice::Lines {
public:
    Lines(const InferenceDevice& model, const DeviceParameters& device, const WeightMatrix& targets,
          std::optional<double> seconds, RandomKey key)
        : model_(model),
          device_(device),
          figures_(model.figures(device)),
          targets_(targets),
          seconds_(seconds),
          key_(key),
          floor_(static_cast<float>(figures_.g_min / figures_.g_max)),
          count_(targets.shape().columns * (figures_.is_paired ? 2 : 1)),
          draws_(static_cast<std::size_t>(3 * count_)),
          aims_(static_cast<std::size_t>(count_)),
          cells_(aims_.size()) {
        span_ = peak_of(targets[0], static_cast<std::int64_t>(targets.values().size()));
        const bool has_bounds = model_of(device).has_steps();
        if (has_bounds) {  // training has used the devices' own range
            span_ = std::max(span_, static_cast<float>(std::max(device.w_max, -device.w_min)));
        }
        if (!figures_.is_paired) {
            float highest = has_bounds ? span_ : -span_;
            lowest_ = -highest;
            targets.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t) {
                lowest_ = std::min(lowest_, targets[input][column]);
                highest = std::max(highest, targets[input][column]);
            });
            span_ = highest - lowest_;
        }
    }

    [[nodiscard]] const DeviceFigures& figures() const { return figures_; }

    /// A pair's two cells lie side by side.
    const float* cells_of(std::int64_t input) {
        float* lasting = draws_.data();
        float* fresh = lasting + 2 * count_;
        fill_normal(key_.with(input), lasting, 2 * count_);
        fill_normal(key_.with(input, std::bit_cast<std::uint64_t>(seconds_.value_or(0))), fresh,
                    count_);
        aim(targets_[input]);
        model_.conduct(device_, figures_, seconds_,
                       {count_, aims_.data(), lasting, fresh, cells_.data()});
        if (device_.corrupt_devices_prob > 0 && is_programmed(device_)) {
            stick(key_.with(-1, input));
        }
        return cells_.data();
    }

    void read_weights(std::int64_t input, float* weights) {
        const float* cells = cells_of(input);
        const float scale = span_ / (1 - floor_);
        for (std::int64_t column = 0; column < targets_.shape().columns; ++column) {
            weights[column] = figures_.is_paired
                                  ? scale * (cells[2 * column] - cells[2 * column + 1])
                                  : lowest_ + scale * (cells[column] - floor_);
        }
    }

private:
    [[nodiscard]] float above_floor(float share) const { return floor_ + (1 - floor_) * share; }

    void aim(const float* weights) {
        float* aims = aims_.data();
        const float span = span_ > 0 ? span_ : 1.0F;
        for (std::int64_t column = 0; column < targets_.shape().columns; ++column) {
            const float share = (weights[column] - lowest_) / span;
            if (figures_.is_paired) {
                aims[2 * column] = above_floor(std::max(share, 0.0F));
                aims[2 * column + 1] = above_floor(std::max(-share, 0.0F));
            } else {
                aims[column] = above_floor(share);
            }
        }
    }

    void stick(RandomKey key) {
        const auto range = static_cast<float>(std::min(device_.corrupt_devices_range, 1.0));
        for (std::int64_t cell = 0; cell < count_; ++cell) {
            if (key.uniform(3 * cell) < device_.corrupt_devices_prob) {
                const bool is_high = key.uniform(3 * cell + 1) < device_.corrupt_devices_high;
                cells_[static_cast<std::size_t>(cell)] =
                    is_high ? 1.0F : above_floor(range * key.uniform(3 * cell + 2));
            }
        }
    }

    const InferenceDevice& model_;
    const DeviceParameters& device_;
    DeviceFigures figures_;
    const WeightMatrix& targets_;
    std::optional<double> seconds_;
    RandomKey key_;
    float floor_;       ///< `g_min`, as a share of `g_max`.
    float lowest_ = 0;  ///< The weight at `g_min`.
    float span_ = 0;    ///< From there to the weight at `g_max`.
    std::int64_t count_;
    std::vector<float> draws_;
    std::vector<float> aims_;
    std::vector<float> cells_;
};

void InferenceDevice::add_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("prog_noise_scale", device.prog_noise_scale)
        .doc("Scales the device's programming noise. Unit: factor.");
    keys.add("drift_compensation", device.drift_compensation)
        .doc(
            "Whether outputs are rescaled to undo the mean drift, which is measured by reading "
            "every one-hot vector.");
    add_fault_keys(keys, device);
}

void InferenceDevice::add_drift_keys(KeyList& keys, DeviceParameters& device) {
    keys.add("read_noise_scale", device.read_noise_scale)
        .doc("Scales the read noise that accumulates after programming. Unit: factor.");
    keys.add("drift_scale", device.drift_scale)
        .doc("Scales the drift exponent, or a ReRAM's relaxation. Unit: factor.");
}

DeviceFigures InferenceDevice::figures(const DeviceParameters& device) const {
    DeviceFigures figures = usual(device);
    figures.g_max = device.g_max.value_or(figures.g_max);
    figures.g_min = device.g_min.value_or(figures.g_min);
    figures.t_0 = device.t_0.value_or(figures.t_0);
    figures.t_read = device.t_read.value_or(figures.t_read);
    return figures;
}

WeightMatrix InferenceDevice::aged(const DeviceParameters& device, const WeightMatrix& targets,
                                   std::optional<double> seconds, RandomKey key) const {
    Lines lines(*this, device, targets, seconds, key);
    WeightMatrix weights(targets.shape());
    for (std::int64_t input = 0; input < targets.shape().used_rows(); ++input) {
        lines.read_weights(input, weights[input]);
    }
    return weights;
}

std::vector<WeightMatrix> InferenceDevice::conductances(const DeviceParameters& device,
                                                        const WeightMatrix& targets,
                                                        std::optional<double> seconds,
                                                        RandomKey key) const {
    Lines lines(*this, device, targets, seconds, key);
    std::vector<WeightMatrix> arrays(lines.figures().is_paired ? 2 : 1,
                                     WeightMatrix(targets.shape()));
    for (std::int64_t input = 0; input < targets.shape().used_rows(); ++input) {
        const float* cell = lines.cells_of(input);
        for (std::int64_t column = 0; column < targets.shape().columns; ++column) {
            for (WeightMatrix& array : arrays) {
                array[input][column] = static_cast<float>(lines.figures().g_max * *cell++);
            }
        }
    }
    return arrays;
}

}  // namespace crosstile
