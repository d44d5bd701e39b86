#include <algorithm>

#include "models/analog/optimizer_traits.h"
#include "sim/config/key.h"

namespace crosstile {
namespace {

void add_digital_optimizer_keys(KeyTable& table, DigitalOptimizer& optimizer) {
    const Need values = needs_mode(Mode::functional);
    const Need adam = needs("Adam or AdamW", [&] { return optimizer.is_adaptive(); });
    table.section({needs_training()});
    table.add_choice("digital_optimizer.kind", optimizer.kind, {"sgd", "adam", "adamw"})
        .doc(
            "How biases, norms, tables, digital layers and the weights of hardware-aware training "
            "follow their gradients, as in `torch.optim`.");
    table.add("digital_optimizer.learning_rate", optimizer.learning_rate, Dimension::none)
        .needing(values)
        .doc("Their rate; `auto` is `optimizer.learning_rate`.");
    table.add("digital_optimizer.momentum", optimizer.momentum)
        .range(0, 0.9999)
        .needing(needs("digital_optimizer.kind: sgd", [&] { return !optimizer.is_adaptive(); }))
        .doc("The share of a step that carries over to the next.");
    table.add("digital_optimizer.weight_decay", optimizer.weight_decay)
        .doc("This times a value joins its gradient, or with AdamW its step.");
    table.section({needs_training(), values, adam});
    table.add("digital_optimizer.beta1", optimizer.beta1)
        .range(0, 0.999999)
        .doc("The decay of the gradient's running mean.");
    table.add("digital_optimizer.beta2", optimizer.beta2)
        .range(0, 0.999999)
        .doc("The decay of its running mean square.");
    table.add("digital_optimizer.eps", optimizer.eps)
        .range(1e-30, 1)
        .doc("Added to the root of that mean square.");
}

void add_modifier_keys(KeyTable& table, WeightModifier& modifier) {
    using enum ModifierType;
    const auto of_type = [&modifier](const std::string& names,
                                     const std::vector<ModifierType>& types) {
        return needs("modifier.type: " + names,
                     [&modifier, types] { return std::ranges::count(types, modifier.type) > 0; });
    };
    const Need noisy = of_type("one that adds noise", {device, add_normal, mult_normal, poly,
                                                       prog_noise, discretize_add_normal});
    const Need rounding = of_type("one that rounds", {discretize, discretize_add_normal, dorefa});
    const Need relative = of_type(
        "any but none and device",
        {add_normal, mult_normal, poly, prog_noise, discretize, discretize_add_normal, dorefa});
    table
        .add_choice("modifier.type", modifier.type,
                    {"none", "device", "add_normal", "mult_normal", "poly", "prog_noise",
                     "discretize", "discretize_add_normal", "dorefa"})
        .doc("The noise that weights get anew in each step; `device` programs them on `device.*`.");
    table.add("modifier.std_dev", modifier.std_dev)
        .needing(noisy)
        .doc("Its deviation; for `device`, `poly` and `prog_noise`, a multiple of theirs.");
    table.add("modifier.ramp_steps", modifier.ramp_steps)
        .needing(noisy)
        .doc("Steps over which `modifier.std_dev` rises from 0.");
    table.add("modifier.pcm_t_inference", modifier.pcm_t_inference, Dimension::time)
        .range(0, 1e12)
        .needing(of_type("device", {device}))
        .doc("The time after programming at which training sees the devices.");
    table.add("modifier.coeffs", modifier.coeffs)
        .range(-1e9, 1e9)
        .needing(of_type("poly or prog_noise", {poly, prog_noise}))
        .doc("The deviation as a polynomial in a weight's share of the largest, constant first.");
    table.add("modifier.g_max", modifier.g_max)
        .range(1e-9, 1e9)
        .needing(of_type("prog_noise", {prog_noise}))
        .doc("Divides that polynomial.");
    table.add("modifier.res", modifier.res)
        .needing(rounding)
        .doc("The step of rounding, as a share of the largest weight or as its inverse; 0 is off.");
    table.add("modifier.sto_round", modifier.sto_round)
        .needing(rounding)
        .doc("Round stochastically.");
    table.add("modifier.dorefa_clip", modifier.dorefa_clip)
        .needing(of_type("dorefa", {dorefa}))
        .doc("What the largest weight becomes.");
    table.add("modifier.pdrop", modifier.pdrop)
        .range(0, 1)
        .doc("The probability that a weight is zero for a step.");
    table.add("modifier.rel_to_actual_wmax", modifier.rel_to_actual_wmax)
        .needing(relative)
        .doc("Whether the largest weight is the tile's own, or `modifier.assumed_wmax`.");
    table.add("modifier.assumed_wmax", modifier.assumed_wmax)
        .range(1e-9, 1e9)
        .needing(relative)
        .needing(needs("modifier.rel_to_actual_wmax: false",
                       [&] { return !modifier.rel_to_actual_wmax; }))
        .doc("The largest weight that the modifier assumes.");
    table.add_unmodelled("modifier.",
                         "per_batch_sample=false enable_during_test=false copy_last_column=false");
}

void add_clip_and_remap_keys(KeyTable& table, HardwareAwareOptions& options) {
    WeightClip& clip = options.clip;
    table
        .add_choice("clip.type", clip.type,
                    {"none", "fixed_value", "layer_gaussian", "average_channel_max"})
        .doc("Where each tile's stored weights are clipped after a step.");
    table.add("clip.fixed_value", clip.fixed_value)
        .range(-1, 1e9)
        .needing(needs("clip.type", [&] { return clip.type != ClipType::none; }))
        .doc("If positive, the most that any type of clipping leaves.");
    table.add("clip.sigma", clip.sigma)
        .range(1e-3, 1e9)
        .needing(needs("clip.type: layer_gaussian",
                       [&] { return clip.type == ClipType::layer_gaussian; }))
        .doc("The limit in standard deviations of the tile's weights.");
    WeightRemap& remap = options.remap;
    table
        .add_choice("remap.type", remap.type,
                    {"none", "layerwise_symmetric", "channelwise_symmetric"})
        .doc("After clipping, rescale each tile or each output to fill the devices' range.");
    table.add("remap.remapped_wmax", remap.remapped_wmax)
        .range(1e-9, 1e9)
        .needing(needs("remap.type", [&] { return remap.type != RemapType::none; }))
        .doc("What the largest weight is stored as.");
    table.add_unmodelled("remap.", "max_scale_range=0 max_scale_ref=0");
    table.add("mapping.learn_out_scaling", options.learn_out_scaling)
        .doc("Train a digital factor on each tile's outputs.");
    table.add("mapping.out_scaling_columnwise", options.out_scaling_columnwise)
        .needing(needs("mapping.learn_out_scaling", [&] { return options.learn_out_scaling; }))
        .doc("One such factor for each output.");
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
        .doc("Give each tile a range, to which it clips its inputs and by which it divides them.");
    table.add(prefix + "init_value", range.init_value)
        .range(1e-9, 1e9)
        .needing(enabled)
        .doc(
            "The range in the first step, and if this key is given also in inference, unless "
            "`--weights` brings one.");
    base.push_back(enabled);
    table.section(base);
    table.add(prefix + "init_from_data", range.init_from_data)
        .doc("Steps in which the range follows the inputs' standard deviation.");
    table.add(prefix + "init_std_alpha", range.init_std_alpha)
        .range(1e-9, 1e9)
        .needing(needs(prefix + "init_from_data", [&] { return range.init_from_data > 0; }))
        .doc("The range in such deviations.");
    table.add(prefix + "learn_input_range", range.learn_input_range)
        .doc("Train the range by its gradient.");
    base.push_back(needs(prefix + "learn_input_range", [&] { return range.learn_input_range; }));
    table.section(base);
    table.add(prefix + "decay", range.decay)
        .doc("The pull towards a tighter range, while few inputs are clipped.");
    table.add(prefix + "input_min_percentage", range.input_min_percentage)
        .range(0, 1)
        .doc("The share of unclipped inputs above which that pull acts.");
    table.add(prefix + "gradient_relative", range.gradient_relative)
        .doc("Multiply the gradient by the range.");
    table.add(prefix + "gradient_scale", range.gradient_scale)
        .needing(needs(prefix + "gradient_relative", [&] { return range.gradient_relative; }))
        .doc("And by this.");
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
        .doc("A label that counts in neither the loss nor the accuracy; `auto` is none.");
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
            "Shift each training image by up to so many pixels along each axis, filling in zeros.");
    table.add("augmentation.flip_probability", training.augmentation.flip_probability)
        .range(0, 1)
        .doc("The probability that a training image is mirrored from left to right.");

    const std::vector<Need> aware{
        needs_training(), needs_mode(Mode::functional),
        needs("optimizer.kind: hardware_aware", [&] { return trains_off_chip(config.analog); })};
    table.section(aware);
    add_modifier_keys(table, training.hardware_aware.modifier);
    add_clip_and_remap_keys(table, training.hardware_aware);
    add_input_range_keys(table, training.hardware_aware.input_range, aware);
}

}  // namespace crosstile
