#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// Training controls. Those of hardware-aware training have aihwkit's names and defaults.

namespace crosstile {

enum class DigitalOptimizerKind { sgd, adam, adamw };

/// How parameters that are held digitally follow their gradients, as in torch.optim.
struct DigitalOptimizer {
    DigitalOptimizerKind kind = DigitalOptimizerKind::sgd;
    std::optional<double> learning_rate;
    double momentum = 0.0;
    double weight_decay = 0.0;
    double beta1 = 0.9;
    double beta2 = 0.999;
    double eps = 1e-8;

    [[nodiscard]] bool is_adaptive() const { return kind != DigitalOptimizerKind::sgd; }
    /// Running means that it keeps for each word of a parameter.
    [[nodiscard]] std::int64_t moments() const {
        if (is_adaptive()) {
            return 2;
        }
        return momentum > 0 ? 1 : 0;
    }
    /// Whether a word changes even in a step that gives it no gradient.
    [[nodiscard]] bool changes_every_word() const { return moments() > 0 || weight_decay > 0; }
};

enum class ModifierType {
    none,
    device,
    add_normal,
    mult_normal,
    poly,
    prog_noise,
    discretize,
    discretize_add_normal,
    dorefa
};

/// The noise that the weights get anew in each step.
struct WeightModifier {
    ModifierType type = ModifierType::none;
    double std_dev = 0.0;
    std::int64_t ramp_steps = 0;
    double pcm_t_inference = 0.0;
    std::vector<double> coeffs{0.0105392, 0.0768, -0.046925};
    double g_max = 25.0;
    double res = 0.0;
    bool sto_round = false;
    double dorefa_clip = 0.6;
    double pdrop = 0.0;
    bool rel_to_actual_wmax = true;
    double assumed_wmax = 1.0;
};

enum class ClipType { none, fixed_value, layer_gaussian, average_channel_max };

struct WeightClip {
    ClipType type = ClipType::none;
    double fixed_value = -1.0;
    double sigma = 2.5;
};

enum class RemapType { none, layerwise_symmetric, channelwise_symmetric };

struct WeightRemap {
    RemapType type = RemapType::none;
    double remapped_wmax = 1.0;
};

struct InputRangeLearning {
    bool enable = false;
    bool learn_input_range = true;
    double init_value = 3.0;
    std::int64_t init_from_data = 100;
    double init_std_alpha = 3.0;
    double decay = 0.001;
    double input_min_percentage = 0.95;
    double gradient_scale = 1.0;
    bool gradient_relative = true;
};

struct HardwareAwareOptions {
    WeightModifier modifier;
    WeightClip clip;
    WeightRemap remap;
    InputRangeLearning input_range;
    bool learn_out_scaling = false;
    bool out_scaling_columnwise = false;
};

enum class LossChoice { automatic, cross_entropy, mse, binary_cross_entropy };

struct LossOptions {
    LossChoice kind = LossChoice::automatic;
    std::optional<std::int64_t> ignore_index;
};

struct Augmentation {
    std::int64_t crop_padding = 0;
    double flip_probability = 0.0;

    [[nodiscard]] bool is_on() const { return crop_padding > 0 || flip_probability > 0; }
};

enum class Schedule { constant, step, cosine };

struct TrainingOptions {
    Schedule schedule = Schedule::constant;
    std::int64_t decay_epochs = 1;
    double decay = 0.1;
    DigitalOptimizer digital;
    HardwareAwareOptions hardware_aware;
    LossOptions loss;
    Augmentation augmentation;
};

}  // namespace crosstile
