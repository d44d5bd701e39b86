#include "sim/config/key_text.h"

#include <algorithm>
#include <array>

namespace crosstile {
namespace {

/// Keys whose defaults have one origin. A name that ends in "." or "_" stands for all that
/// start so.
struct DefaultGroup {
    const char* origin;
    const char* names;
};

// The first group that names a key counts. A cost figure has its source in its own row.
constexpr std::array default_groups{
    DefaultGroup{"off: the effect is not applied",
                 "tile.grow_ tile.other_area tile.leakage_per_mm2 crossbar.cell_leakage "
                 "power.gating power.clock_ratio mapping.replication mapping.spread "
                 "mapping.share_tiles mapping.search mapping.pack_groups mapping.weight_slices "
                 "mapping.weight_precision mapping.weight_sto_round digital.skip_masked "
                 "forward.inp_precision forward.out_precision backward.mask_saturated "
                 "device.preset device.curve device.statistics device.unit_cell.kind "
                 "device.corrupt_devices_high device.compensate_ drift. calibration. "
                 "optimizer.kind optimizer.schedule augmentation. modifier.ramp_steps "
                 "assume.by_layer_kind assume.expert_skew assume.refresh_"},
    DefaultGroup{"[measured](config.md#assumed-rates) on `mlp.yaml`", "assume."},
    DefaultGroup{"chosen for [the simulator's speed and error](performance.md)",
                 "simulation. mapping.search_effort"},
    DefaultGroup{"PyTorch's `torch.optim`", "digital_optimizer."},
    DefaultGroup{"aihwkit's Gaussian noise", "forward.inp_noise_type forward.out_noise_type"},
    DefaultGroup{"aihwkit 1.1, under another name",
                 "tile.rows tile.columns dac.bits adc.bits device.kind device.drift_compensation"},
    DefaultGroup{"a design choice, with no source",
                 "system.chips cluster.tiles tile.kind tile.turn_vectors digital_imc.weight_bits "
                 "digital_imc.input_bits digital_imc.bits_per_cycle "
                 "digital_imc.weights_per_multiplier systolic.weight_bits systolic.input_bits "
                 "crossbar.read_phases crossbar.devices_per_weight dac.encoding dac.stream_bits "
                 "adc.kind adc.count adc.sample_and_hold manager.lanes programming.weight_bits "
                 "mapping.stages mapping.vectors_in_flight mapping.placement "
                 "mapping.threshold_bits mapping.slice_bits endurance.life digital.lanes "
                 "digital.word_bits buffer.kind buffer.global_kind buffer.local_size "
                 "buffer.global_size buffer.spill optimizer_memory.kind optimizer_memory.word_bits "
                 "dram.kind dram.size noc.kind link.kind power.window power.idle_threshold "
                 "attention.unit attention.query_block optimizer.learning_rate optimizer.decay "
                 "optimizer.decay_epochs device.unit_cell.devices device.unit_cell.gamma_vec"},
    DefaultGroup{
        "aihwkit 1.1",
        "forward. update. device. optimizer. modifier. clip. remap. pre_post. "
        "mapping.weight_scaling_ mapping.learn_out_scaling mapping.out_scaling_columnwise"}};

bool is_named_by(const DefaultGroup& group, const std::string& key) {
    return std::ranges::any_of(split(group.names, ' '), [&key](const std::string& name) {
        return name.ends_with('.') || name.ends_with('_') ? key.starts_with(name) : key == name;
    });
}

}  // namespace

KeyText split_description(const std::string& description) {
    constexpr std::string_view lead = " Unit: ";
    const std::size_t at = description.rfind(lead);
    if (at == std::string::npos || !description.ends_with('.')) {
        return {description, ""};
    }
    const std::size_t first = at + lead.size();
    return {description.substr(0, at), description.substr(first, description.size() - first - 1)};
}

std::string unit_of(const Key& key) {
    switch (key.dimension) {
        case Dimension::time:
            return "s";
        case Dimension::energy:
            return "J";
        case Dimension::power:
            return "W";
        case Dimension::area:
            return "m²";
        case Dimension::size:
            return "B";
        case Dimension::bandwidth:
            return "B/s";
        case Dimension::frequency:
            return "Hz";
        case Dimension::voltage:
            return "V";
        case Dimension::conductance:
            return "S";
        case Dimension::length:
            return "m";
        case Dimension::none:
            break;
    }
    return split_description(key.description).unit;
}

std::string origin_of_default(const Key& key) {
    if (!key.source.empty()) {
        return key.source;
    }
    if (key.text() == "auto") {
        return "derived as the meaning says";
    }
    if (key.name.ends_with("part") && key.text() == "none") {
        return "no part: the keys give the costs";
    }
    for (const DefaultGroup& group : default_groups) {
        if (is_named_by(group, key.name)) {
            return group.origin;
        }
    }
    return "";
}

}  // namespace crosstile
