#include "models/analog/optimizer_traits.h"
#include "sim/config/inference_keys.h"
#include "sim/config/key.h"
#include "sim/config/settings.h"
#include "sim/config/unit_cell_keys.h"

namespace crosstile {
namespace {

std::vector<Need> plus(std::vector<Need> base, const std::vector<Need>& more) {
    base.insert(base.end(), more.begin(), more.end());
    return base;
}

Need needs_values_or_own_cell(const Config& config) {
    return {"functional mode, or a device that brings its own cell",
            [&config](const RunOptions& run) {
                const std::string& preset = config.device_source.preset;
                const bool has_cell = model_of(config.analog.device).drifts() ||
                                      preset == "capacitor" || preset.starts_with("ecram") ||
                                      preset.starts_with("reram");
                return run.mode == Mode::functional ||
                       (has_cell && is_of_default_chip(config.origin_of("crossbar.part")));
            }};
}

void add_read_keys(KeyTable& table, const std::string& prefix, ReadParameters& read,
                   ChosenKinds::Managers& managers, const std::vector<Need>& base) {
    const Need imperfect = needs(prefix + "is_perfect: false", [&] { return !read.is_perfect; });
    const std::vector<std::string> shapes{"gaussian", "uniform", "laplacian", "poisson"};
    table.section(base);
    table.add(prefix + "is_perfect", read.is_perfect)
        .doc(
            "Whether reads give the exact product. The converters are still charged, but noise and "
            "bound management are not.");
    constexpr double most_steps = (1 << 24) - 2;
    table.add(prefix + "inp_res", read.inp_res)
        .range(-1e9, most_steps)
        .doc(
            "Resolution of the DACs for this kind of read; 0 or less turns rounding off. Unit: "
            "step as a share of the range, or above 1 a number of steps.");
    table.add(prefix + "out_res", read.out_res)
        .range(-1e9, most_steps)
        .doc(
            "Resolution of the ADCs for this kind of read; 0 or less turns rounding off. Unit: "
            "step as a share of the range, or above 1 a number of steps.");
    table.section(plus(base, {imperfect}));
    const Key& noise =
        table.add_kinds(prefix + "noise_management", managers.noise, read.noise_management)
            .doc(
                "How the scale is chosen by which an input vector is divided ahead of the DACs. "
                "`abs_max` takes its largest magnitude.");
    const Key& bound =
        table.add_kinds(prefix + "bound_management", managers.bound, read.bound_management)
            .doc("Whether a read that saturates an ADC is repeated with smaller inputs.");
    table.section(plus(base, {needs_mode(Mode::functional), imperfect}));
    table.add(prefix + "inp_bound", read.inp_bound)
        .range(1e-9, 1e9)
        .doc(
            "Inputs are clipped to ± this value, after noise management has scaled them. Unit: "
            "input.");
    table.add(prefix + "inp_noise", read.inp_noise)
        .doc("Standard deviation of the noise that is added to each input. Unit: input.");
    table.add_choice(prefix + "inp_noise_type", read.inp_noise_type, shapes)
        .doc("Distribution of the input noise.");
    table.add(prefix + "inp_sto_round", read.inp_sto_round)
        .doc("Whether the DACs round stochastically.");
    table.add(prefix + "inp_precision", read.inp_precision)
        .range(0, 16777215)
        .doc(
            "Scaled inputs are rounded to steps of one over this number, ahead of the DACs; 0 is "
            "off. Unit: steps per unit of input.");
    table.add(prefix + "out_bound", read.out_bound)
        .range(1e-9, 1e12)
        .doc("Outputs are clipped to ± this value, before their scale is restored. Unit: output.");
    table.add(prefix + "out_noise", read.out_noise)
        .doc("Standard deviation of the noise that is added to each output. Unit: output.");
    table.add_choice(prefix + "out_noise_type", read.out_noise_type, shapes)
        .doc("Distribution of the output noise.");
    table.add(prefix + "out_sto_round", read.out_sto_round)
        .doc("Whether the ADCs round stochastically.");
    table.add(prefix + "out_precision", read.out_precision)
        .range(0, 16777215)
        .doc(
            "The ADCs' results are rounded to steps of one over this number; 0 is off. Unit: steps "
            "per unit of output.");
    table.add(prefix + "out_scale", read.out_scale)
        .range(-1e9, 1e9)
        .doc("The result of a read is multiplied by this. Unit: factor.");
    table.add(prefix + "w_noise", read.w_noise)
        .needing(
            needs(prefix + "w_noise_type", [&] { return read.w_noise_type != WeightNoise::none; }))
        .doc("Standard deviation of the noise that each read adds to the weights. Unit: weight.");
    table
        .add_choice(prefix + "w_noise_type", read.w_noise_type,
                    {"none", "additive_constant", "pcm_read"})
        .doc(
            "Whether the weights' read noise is constant, or grows with a weight's magnitude as in "
            "PCM.");
    table.add(prefix + "ir_drop", read.ir_drop)
        .doc(
            "Scales the voltage drop along the lines; 0 leaves it out, and 1 is the drop that "
            "`ir_drop_g_ratio` gives. Unit: factor.");
    table.add(prefix + "ir_drop_g_ratio", read.ir_drop_g_ratio)
        .range(1e-9, 1e15)
        .doc(
            "Conductance of a wire segment over that of a cell, for the voltage drop. Unit: "
            "ratio.");
    table.add(prefix + "nm_assumed_wmax", read.nm_assumed_wmax)
        .range(1e-9, 1e9)
        .doc("The largest weight that the worst-case input scale assumes. Unit: weight.");
    table.add(prefix + "max_bm_res", read.max_bm_res)
        .range(1e-9, 1e9)
        .doc(
            "Inputs are not scaled down so far that one step of the DACs exceeds this. Unit: share "
            "of the largest input.");
    table.add_keys_of(noise, prefix, managers.noise, read);
    table.add_keys_of(bound, prefix, managers.bound, read);
    table.add_unmodelled(
        prefix,
        "mv_type=one_pass inp_asymmetry=0 out_noise_std=0 out_asymmetry=0 "
        "out_nonlinearity=0 out_nonlinearity_std=0 slope_calibration=0 v_offset_std=0 "
        "v_offset_w_min=-1 r_series=0 w_read_asymmetry_dtod=0");
}

void add_update_keys(KeyTable& table, const std::string& prefix, UpdateParameters& update,
                     const std::vector<Need>& base) {
    table.section(base);
    table.add(prefix + "desired_bl", update.desired_bl)
        .range(1, 4096)
        .doc("Length of the longest pulse train of an update. Unit: slots.");
    table.add(prefix + "update_bl_management", update.update_bl_management)
        .doc("Whether each pulse train is shortened to what its vectors need.");
    table.add(prefix + "update_management", update.update_management)
        .doc("Whether the pulse probabilities of rows and columns are balanced.");
    table.add(prefix + "fixed_bl", update.fixed_bl)
        .needing(needs_mode(Mode::functional))
        .doc(
            "If this and `update_bl_management` are false, a pulse train grows to the length that "
            "the learning rate needs.");
    table.add_unmodelled(prefix,
                         "pulse_type=stochastic_compressed res=0 x_res_implicit=0 d_res_implicit=0 "
                         "d_sparsity=false sto_round=false um_grad_scale=1");
}

void add_weight_keys(KeyTable& table, WeightParameters& weights) {
    table.section({});
    table.add("mapping.weight_slices", weights.weight_slices)
        .range(1, 24)
        .doc(
            "Number of arrays among which the bits of each weight are divided; for inference only. "
            "Unit: arrays.");
    table.section({needs_mode(Mode::functional)});
    table.add("mapping.slice_bits", weights.slice_bits)
        .range(1, 16)
        .needing(needs("weight slices", [&] { return weights.weight_slices > 1; }))
        .doc("Bits of a weight's magnitude that each slice holds. Unit: bits.");
    table.add("mapping.weight_scaling_omega", weights.weight_scaling_omega)
        .doc(
            "If positive, a tile's weights are scaled so that the largest is stored as this value. "
            "Unit: weight.");
    table.add("mapping.weight_scaling_columnwise", weights.weight_scaling_columnwise)
        .needing(
            needs("mapping.weight_scaling_omega", [&] { return weights.weight_scaling_omega > 0; }))
        .doc("Whether the weights of each output get a scale of their own.");
    table.add("mapping.weight_precision", weights.weight_precision)
        .range(0, 16777215)
        .doc(
            "Reads see the weights rounded to steps of one over this number; 0 is off. Unit: steps "
            "per unit of weight.");
    table.add("mapping.weight_sto_round", weights.weight_sto_round)
        .needing(needs("mapping.weight_precision", [&] { return weights.weight_precision > 0; }))
        .doc("Whether `mapping.weight_precision` rounds stochastically.");
    table.add_unmodelled("mapping.", "digital_bias=true weight_scaling_lr_compensation=false");
}

void add_optimizer_keys(KeyTable& table, Config& config) {
    OptimizerParameters& optimizer = config.analog.optimizer;
    ChosenKinds& kinds = config.kinds;
    const Need training = needs_training();
    const Need values = needs_mode(Mode::functional);
    const Need family = needs_fast_array(config);

    table.section({});
    const Key& kind = table.add_kinds("optimizer.kind", kinds.optimizer, optimizer.kind)
                          .doc(
                              "The training algorithm; see [analog.md](analog.md#optimizers). It "
                              "changes the defaults of `optimizer.*` and `assume.*` to its own.");
    table.section({training, values});
    table.add("optimizer.learning_rate", optimizer.learning_rate)
        .doc("Learning rate of the tiles, and by default of the digital parameters. Unit: factor.");
    TrainingOptions& options = config.training;
    table.add_choice("optimizer.schedule", options.schedule, {"constant", "step", "cosine"})
        .doc("How the learning rate falls from epoch to epoch.");
    table.add("optimizer.decay", options.decay)
        .range(0, 1)
        .needing(needs("the step schedule", [&] { return options.schedule == Schedule::step; }))
        .doc(
            "The step schedule multiplies the learning rate by this every "
            "`optimizer.decay_epochs`. Unit: factor.");
    table.add("optimizer.decay_epochs", options.decay_epochs)
        .range(1, 1e6)
        .needing(needs("a schedule", [&] { return options.schedule != Schedule::constant; }))
        .doc(
            "Time between the steps of the step schedule, or the length of the cosine schedule. "
            "Unit: epochs.");
    table.section({training});
    table.add_keys_of(kind, "optimizer.", kinds.optimizer, optimizer);
    table.add_unmodelled(
        "optimizer.",
        "construction_seed=0 no_self_transfer=true transfer_columns=true with_reset_prob=0 "
        "random_selection=false step=1 no_buffer=false experimental_correct_accumulation=false "
        "buffer_cap=0 random_row=false granularity=0");
    add_read_keys(table, "optimizer.transfer_forward.", optimizer.transfer_forward, kinds.transfer,
                  {training, family});
    add_update_keys(table, "optimizer.transfer_update.", optimizer.transfer_update,
                    {training, family});
    add_device_keys(table, "optimizer.fast_device.", optimizer.fast_device,
                    config.fast_device_source, kinds.fast_device, {training, family},
                    needs_mode(Mode::functional));
}

}  // namespace

void add_analog_keys(KeyTable& table, Config& config) {
    AnalogParameters& analog = config.analog;
    analog.forward.bound_management = BoundManagement::iterative;
    analog.optimizer.transfer_forward.noise_management = NoiseManagement::none;
    table.section({});
    table.add("tile.grow_rows", config.mapping.grows_rows)
        .doc(
            "Whether `tile.rows` is raised to the most inputs of any layer, as aihwkit's "
            "`max_input_size` of 0 does.");
    table.add("tile.grow_columns", config.mapping.grows_columns)
        .doc(
            "Whether `tile.columns` is raised to the most outputs of any layer, as aihwkit's "
            "`max_output_size` of 0 does.");
    add_weight_keys(table, analog.weights);
    add_read_keys(table, "forward.", analog.forward, config.kinds.forward, {});
    add_read_keys(table, "backward.", analog.backward, config.kinds.backward,
                  {needs_training_on_chip(config)});
    add_update_keys(table, "update.", analog.update, {needs_training_on_chip(config)});
    add_device_keys(table, "device.", analog.device, config.device_source, config.kinds.device, {},
                    needs_values_or_own_cell(config));
    add_inference_keys(table, config);
    add_unit_cell_keys(table, config);
    table.section({needs_mode(Mode::functional)});
    table.add("backward.mask_saturated", analog.masks_gradients)
        .needing(needs_training_on_chip(config))
        .doc(
            "Whether no gradient passes back through a tile's output that reached "
            "`forward.out_bound`, even if management kept the ADC from clipping. aihwkit's tiles "
            "behave so.");
    table.add("calibration.samples", config.calibration.samples)
        .doc(
            "Each layer's forward `inp_bound` and `out_bound` are set to the peaks that this many "
            "samples give; 0 is off. Unit: samples.");
    table.add("calibration.headroom", config.calibration.headroom)
        .range(1e-3, 1e3)
        .needing(needs("calibration.samples", [&] { return config.calibration.samples > 0; }))
        .doc("The calibrated `out_bound` is multiplied by this. Unit: factor.");
    table.add("calibration.percentile", config.calibration.percentile)
        .range(1, 100)
        .needing(needs("calibration.samples", [&] { return config.calibration.samples > 0; }))
        .doc(
            "Calibration takes this percentile of the magnitudes that are not zero; 100 is their "
            "peak. Unit: percent.");
    add_optimizer_keys(table, config);
}

}  // namespace crosstile
