#include <algorithm>

#include "models/analog/optimizer_traits.h"
#include "sim/config/key.h"
#include "sim/config/layer_controls.h"

namespace crosstile {
namespace {

void add_digital_optimizer_keys(KeyTable& table, DigitalOptimizer& optimizer) {
    const Need values = needs_mode(Mode::functional);
    const Need adam = needs("Adam or AdamW", [&] { return optimizer.is_adaptive(); });
    table.section({needs_training()});
    table.add_choice("digital_optimizer.kind", optimizer.kind, {"sgd", "adam", "adamw"})
        .doc(
            "The optimizer of biases, norms, embedding tables, digital layers and the weights of "
            "hardware-aware training, as in `torch.optim`.");
    table.add("digital_optimizer.learning_rate", optimizer.learning_rate, Dimension::none)
        .needing(values)
        .doc(
            "Learning rate of the digital parameters; `auto` is `optimizer.learning_rate`. Unit: "
            "factor.");
    table.add("digital_optimizer.momentum", optimizer.momentum)
        .range(0, 0.9999)
        .needing(needs("digital_optimizer.kind: sgd", [&] { return !optimizer.is_adaptive(); }))
        .doc("Momentum of SGD: how much of one step carries over to the next. Unit: share.");
    table.add("digital_optimizer.weight_decay", optimizer.weight_decay)
        .doc(
            "This times a parameter is added to its gradient, or with AdamW to its step. Unit: "
            "factor.");
    table.section({needs_training(), values, adam});
    table.add("digital_optimizer.beta1", optimizer.beta1)
        .range(0, 0.999999)
        .doc("Decay of Adam's running mean of the gradient. Unit: factor per step.");
    table.add("digital_optimizer.beta2", optimizer.beta2)
        .range(0, 0.999999)
        .doc("Decay of Adam's running mean of the squared gradient. Unit: factor per step.");
    table.add("digital_optimizer.eps", optimizer.eps)
        .range(1e-30, 1)
        .doc(
            "Adam adds this to the root of the mean squared gradient before it divides by it. "
            "Unit: that of a gradient.");
}

void add_modifier_keys(KeyTable& table, WeightModifier& modifier) {
    using enum ModifierType;
    const auto of_type = [&modifier](const std::string& names,
                                     const std::vector<ModifierType>& types) {
        return needs("modifier.type: " + names,
                     [&modifier, types] { return std::ranges::count(types, modifier.type) > 0; });
    };
    const Need noisy =
        needs("modifier.type: one that adds noise", [&] { return adds_noise(modifier.type); });
    const Need rounding = of_type("one that rounds", {discretize, discretize_add_normal, dorefa});
    const Need relative = of_type(
        "any but none and device",
        {add_normal, mult_normal, poly, prog_noise, discretize, discretize_add_normal, dorefa});
    table
        .add_choice("modifier.type", modifier.type,
                    {"none", "device", "add_normal", "mult_normal", "poly", "prog_noise",
                     "discretize", "discretize_add_normal", "dorefa"})
        .doc(
            "The noise or rounding that the weights get anew in each step of [hardware-aware "
            "training](training.md); `device` programs them on `device.*`.");
    table.add("modifier.std_dev", modifier.std_dev)
        .needing(noisy)
        .doc(
            "Standard deviation of the modifier's noise. For `device`, `poly` and `prog_noise` it "
            "multiplies their own noise. Unit: share of the largest weight, or a factor.");
    table.add("modifier.ramp_steps", modifier.ramp_steps)
        .needing(noisy)
        .doc(
            "The noise rises linearly from 0 to `modifier.std_dev` over this many steps. Unit: "
            "steps.");
    table.add("modifier.pcm_t_inference", modifier.pcm_t_inference, Dimension::time)
        .range(0, 1e12)
        .needing(of_type("device", {device}))
        .doc("The time after programming at which training sees the devices.");
    table.add("modifier.coeffs", modifier.coeffs)
        .range(-1e9, 1e9)
        .needing(of_type("poly or prog_noise", {poly, prog_noise}))
        .doc(
            "The noise's standard deviation as a polynomial in a weight's share of the largest, "
            "with the constant first. Unit: share of the largest weight.");
    table.add("modifier.g_max", modifier.g_max)
        .range(1e-9, 1e9)
        .needing(of_type("prog_noise", {prog_noise}))
        .doc(
            "`prog_noise` divides the polynomial of `modifier.coeffs` by this. Unit: µS, as a bare "
            "number.");
    table.add("modifier.res", modifier.res)
        .needing(rounding)
        .doc(
            "The step to which the modifier rounds weights; 0 is off. Unit: share of the largest "
            "weight, or above 1 its inverse.");
    table.add("modifier.sto_round", modifier.sto_round)
        .needing(rounding)
        .doc("Whether the modifier rounds stochastically.");
    table.add("modifier.dorefa_clip", modifier.dorefa_clip)
        .needing(of_type("dorefa", {dorefa}))
        .doc("The value to which `dorefa` maps the largest weight. Unit: weight.");
    table.add("modifier.pdrop", modifier.pdrop)
        .range(0, 1)
        .doc("Chance that a weight is set to zero for one step. Unit: probability.");
    table.add("modifier.rel_to_actual_wmax", modifier.rel_to_actual_wmax)
        .needing(relative)
        .doc("Whether the largest weight is the tile's own, or `modifier.assumed_wmax`.");
    table.add("modifier.assumed_wmax", modifier.assumed_wmax)
        .range(1e-9, 1e9)
        .needing(relative)
        .needing(needs("modifier.rel_to_actual_wmax: false",
                       [&] { return !modifier.rel_to_actual_wmax; }))
        .doc(
            "The largest weight that the modifier assumes, in place of the tile's own. Unit: "
            "weight.");
    table.add_unmodelled("modifier.",
                         "per_batch_sample=false enable_during_test=false copy_last_column=false");
}

void add_clip_and_remap_keys(KeyTable& table, HardwareAwareOptions& options) {
    WeightClip& clip = options.clip;
    table
        .add_choice("clip.type", clip.type,
                    {"none", "fixed_value", "layer_gaussian", "average_channel_max"})
        .doc(
            "How the limit is chosen to which each tile's stored weights are clipped after a "
            "step.");
    table.add("clip.fixed_value", clip.fixed_value)
        .range(-1, 1e9)
        .needing(needs("clip.type", [&] { return clip.type != ClipType::none; }))
        .doc(
            "If positive, weights are clipped to at most ± this value, with any `clip.type`. Unit: "
            "weight.");
    table.add("clip.sigma", clip.sigma)
        .range(1e-3, 1e9)
        .needing(needs("clip.type: layer_gaussian",
                       [&] { return clip.type == ClipType::layer_gaussian; }))
        .doc(
            "The limit to which `layer_gaussian` clips. Unit: standard deviations of the tile's "
            "weights.");
    WeightRemap& remap = options.remap;
    table
        .add_choice("remap.type", remap.type,
                    {"none", "layerwise_symmetric", "channelwise_symmetric"})
        .doc(
            "Whether each tile, or each output, is rescaled after clipping so that it fills the "
            "devices' range.");
    table.add("remap.remapped_wmax", remap.remapped_wmax)
        .range(1e-9, 1e9)
        .needing(needs("remap.type", [&] { return remap.type != RemapType::none; }))
        .doc("The value as which the largest weight is stored after remapping. Unit: weight.");
    table.add_unmodelled("remap.", "max_scale_range=0 max_scale_ref=0");
    table.add("mapping.learn_out_scaling", options.learn_out_scaling)
        .doc("Whether a digital factor on each tile's outputs is trained.");
    table.add("mapping.out_scaling_columnwise", options.out_scaling_columnwise)
        .needing(needs("mapping.learn_out_scaling", [&] { return options.learn_out_scaling; }))
        .doc("Whether each output has a trained factor of its own.");
}

void add_input_range_keys(KeyTable& table, InputRangeLearning& range, std::vector<Need> base) {
    const std::string prefix = "pre_post.input_range.";
    const Need enabled = needs(prefix + "enable", [&] { return range.enable; });
    const Need applies{"inference, or hardware-aware training", [base](const RunOptions& run) {
                           const auto is_met = [&](const Need& need) { return need.is_met(run); };
                           return run.task == Task::inference || std::ranges::all_of(base, is_met);
                       }};
    table.section({needs_mode(Mode::functional), applies});
    table.add(prefix + "enable", range.enable)
        .doc(
            "Whether each tile has an input range, to which it clips its inputs and by which it "
            "divides them.");
    table.add(prefix + "init_value", range.init_value)
        .range(1e-9, 1e9)
        .needing(enabled)
        .doc(
            "The input range in the first step. If you give this key, inference uses it too, "
            "unless `--weights` brings a range. Unit: that of the layer's input.");
    base.push_back(enabled);
    table.section(base);
    table.add(prefix + "init_from_data", range.init_from_data)
        .doc(
            "For this many first steps, the input range follows the standard deviation of the "
            "inputs. Unit: steps.");
    table.add(prefix + "init_std_alpha", range.init_std_alpha)
        .range(1e-9, 1e9)
        .needing(needs(prefix + "init_from_data", [&] { return range.init_from_data > 0; }))
        .doc(
            "The input range during the steps of `init_from_data`. Unit: standard deviations of "
            "the inputs.");
    table.add(prefix + "learn_input_range", range.learn_input_range)
        .doc("Whether the input range is trained by its gradient.");
    base.push_back(needs(prefix + "learn_input_range", [&] { return range.learn_input_range; }));
    table.section(base);
    table.add(prefix + "decay", range.decay)
        .doc(
            "Strength of the pull towards a tighter input range, while few inputs are clipped. "
            "Unit: factor.");
    table.add(prefix + "input_min_percentage", range.input_min_percentage)
        .range(0, 1)
        .doc(
            "The input range is pulled tighter only while more inputs than this lie within it. "
            "Unit: share.");
    table.add(prefix + "gradient_relative", range.gradient_relative)
        .doc("Whether the input range's gradient is multiplied by the range.");
    table.add(prefix + "gradient_scale", range.gradient_scale)
        .needing(needs(prefix + "gradient_relative", [&] { return range.gradient_relative; }))
        .doc(
            "With `gradient_relative`, the input range's gradient is also multiplied by this. "
            "Unit: factor.");
    table.add_unmodelled(prefix, "manage_output_clipping=false output_min_percentage=0.95");
}

void add_loss_keys(KeyTable& table, LossOptions& loss) {
    table.section({{"training or functional mode", [](const RunOptions& run) {
                        return run.task == Task::training || run.mode == Mode::functional;
                    }}});
    table
        .add_choice("loss.kind", loss.kind,
                    {"auto", "cross_entropy", "mse", "binary_cross_entropy"})
        .doc(
            "The loss of a workload that has none, such as an ONNX model; `auto` is "
            "cross-entropy.");
    table.section({needs_mode(Mode::functional)});
    table.add("loss.ignore_index", loss.ignore_index)
        .range(-16777216, 16777216)
        .doc(
            "A label that counts in neither the loss nor the accuracy; with `auto`, all count. "
            "Unit: class number.");
}

}  // namespace

Need needs_training_on_chip(const Config& config) {
    return {"training on the chip", [&config](const RunOptions& run) {
                return run.task == Task::training && !trains_off_chip(config.analog);
            }};
}

void add_training_keys(KeyTable& table, Config& config) {
    TrainingOptions& training = config.training;
    add_digital_optimizer_keys(table, training.digital);
    add_loss_keys(table, training.loss);

    table.section({needs_training(), needs_mode(Mode::functional)});
    table.add("augmentation.crop_padding", training.augmentation.crop_padding)
        .range(0, 4096)
        .doc(
            "Each training image is shifted at random by up to this much along each axis, and "
            "filled with zeros. Unit: pixels.");
    table.add("augmentation.flip_probability", training.augmentation.flip_probability)
        .range(0, 1)
        .doc("Chance that a training image is mirrored from left to right. Unit: probability.");

    const std::vector<Need> aware{
        needs_training(), needs_mode(Mode::functional),
        needs("optimizer.kind: hardware_aware", [&] { return trains_off_chip(config.analog); })};
    table.section(aware);
    add_modifier_keys(table, training.hardware_aware.modifier);
    add_clip_and_remap_keys(table, training.hardware_aware);
    add_input_range_keys(table, training.hardware_aware.input_range, aware);
}

}  // namespace crosstile
