#include "sim/values/weight_modifier.h"

#include <algorithm>
#include <numeric>

#include "models/analog/converters.h"
#include "models/analog/device_array.h"
#include "models/analog/noise.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

enum class ModifierDraw { noise, rounding, dropping };

double sum_of_magnitudes(const WeightMatrix& weights) {
    return std::accumulate(weights.values().begin(), weights.values().end(), 0.0,
                           [](double sum, float weight) { return sum + std::abs(weight); });
}

/// The weights on a fresh array, with drift undone as far as compensation would undo it.
WeightMatrix on_devices(const WeightMatrix& targets, const AnalogParameters& analog, double seconds,
                        RandomKey key) {
    const DeviceParameters& device = analog.device;
    const DeviceModel& model = model_of(device);
    if (!model.drifts()) {
        DeviceArray array(targets.shape(), analog, device, analog.unit_cell, key);
        array.set(targets);
        return array.view(ReadDirection::forward, false).weights;
    }
    WeightMatrix aged = model.aged(device, targets, seconds, key);
    const double now = seconds > 0 && device.drift_compensation ? sum_of_magnitudes(aged) : 0.0;
    if (now > 0) {
        const double at_first = sum_of_magnitudes(model.aged(device, targets, std::nullopt, key));
        multiply_into(aged[0], static_cast<float>(at_first / now), aged[0],
                      std::ssize(aged.values()));
    }
    return aged;
}

/// Replaces each weight by change(weight, a random number of its own).
template <typename Change>
void change_each(WeightMatrix& weights, void (*fill)(RandomKey, float*, std::int64_t),
                 RandomKey key, Change change) {
    const BlockShape& shape = weights.shape();
    std::vector<float> random(static_cast<std::size_t>(shape.cells()));
    fill(key, random.data(), shape.cells());
    for (std::int64_t input = 0; input < shape.used_rows(); ++input) {
        std::transform(weights[input], weights[input] + shape.columns,
                       random.data() + input * shape.columns, weights[input], change);
    }
}

void round_weights(const WeightModifier& modifier, float peak, RandomKey key,
                   WeightMatrix& weights) {
    if (modifier.res <= 0) {
        return;
    }
    const bool is_dorefa = modifier.type == ModifierType::dorefa;
    const float step = static_cast<float>(modifier.res > 1 ? 1 / modifier.res : modifier.res) *
                       (is_dorefa ? 1.0F : peak);
    const float squeeze = static_cast<float>(modifier.dorefa_clip) / std::tanh(peak);
    change_each(weights, fill_uniform, key, [&](float weight, float dither) {
        const float value = is_dorefa ? squeeze * std::tanh(weight) : weight;
        return step * std::round(value / step + (modifier.sto_round ? dither - 0.5F : 0.0F));
    });
}

void add_shaped_noise(const WeightModifier& modifier, float deviation, float peak, RandomKey key,
                      WeightMatrix& weights) {
    const bool keeps_sign = modifier.type == ModifierType::prog_noise;
    const double size = deviation * peak / (keeps_sign ? modifier.g_max : 1.0);
    change_each(weights, fill_normal, key, [&](float weight, float normal) {
        const double share = std::abs(weight) / peak;
        const double shape =
            std::accumulate(modifier.coeffs.rbegin(), modifier.coeffs.rend(), 0.0,
                            [share](double higher, double own) { return higher * share + own; });
        const float noisy = weight + static_cast<float>(size * shape) * normal;
        return keeps_sign ? std::copysign(noisy, weight) : noisy;
    });
}

}  // namespace

void modify_weights(const WeightModifier& modifier, const AnalogParameters& analog,
                    std::int64_t step, RandomKey key, WeightMatrix& weights) {
    using enum ModifierType;
    const double ramp = step < modifier.ramp_steps
                            ? static_cast<double>(step) / static_cast<double>(modifier.ramp_steps)
                            : 1.0;
    const auto deviation = static_cast<float>(modifier.std_dev * ramp);
    const float actual = peak_of(weights[0], std::ssize(weights.values()));
    const float peak = modifier.rel_to_actual_wmax && actual > 0
                           ? actual
                           : static_cast<float>(modifier.assumed_wmax);
    const ModifierType type = modifier.type;
    if (type == discretize || type == discretize_add_normal || type == dorefa) {
        round_weights(modifier, peak, key.with(ModifierDraw::rounding), weights);
    }
    const RandomKey noise = key.with(ModifierDraw::noise);
    switch (deviation > 0 ? type : none) {
        case device: {
            const WeightMatrix held = on_devices(weights, analog, modifier.pcm_t_inference, noise);
            multiply_into(weights[0], 1 - deviation, weights[0], std::ssize(weights.values()));
            add_multiple(deviation, held[0], weights[0], std::ssize(weights.values()));
            break;
        }
        case add_normal:
        case discretize_add_normal:
            change_each(weights, fill_normal, noise, [=](float weight, float normal) {
                return weight + deviation * peak * normal;
            });
            break;
        case mult_normal:
            change_each(weights, fill_normal, noise, [=](float weight, float normal) {
                return weight * (1 + deviation * peak * normal);
            });
            break;
        case poly:
        case prog_noise:
            add_shaped_noise(modifier, deviation, peak, noise, weights);
            break;
        default:
            break;
    }
    if (modifier.pdrop > 0) {
        change_each(
            weights, fill_uniform, key.with(ModifierDraw::dropping),
            [&](float weight, float draw) { return draw < modifier.pdrop ? 0.0F : weight; });
    }
}

}  // namespace crosstile
