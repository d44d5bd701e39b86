#include "models/analog/optimizer_traits.h"
#include "sim/config/key.h"

namespace crosstile {
namespace {

void add_read_rates(KeyTable& table, const std::string& read_name, ReadRates& rates,
                    const ReadParameters& read, const ReadRates& defaults) {
    const std::string prefix = "assume." + (read_name == "forward" ? "" : read_name + "_");
    rates = defaults;
    table.add(prefix + "retry_rate", rates.retry_rate)
        .range(0, 64)
        .needing(needs("bound management of " + read_name + " reads",
                       [&read] { return bound_manager_of(read).checks(); }))
        .doc("Retries per " + read_name + " mat-vec. Unit: retries.");
    table.add(prefix + "zero_share", rates.zero_share)
        .range(0, 1)
        .needing(needs("noise management of " + read_name + " reads",
                       [&read] { return skips_zero_vectors(read); }))
        .doc("The share of " + read_name +
             " vectors that are all zero, and so skipped. Unit: share.");
    table.add(prefix + "crossbar_load", rates.crossbar_load)
        .range(0, 10)
        .doc("Mean input drive times conductance in a " + read_name +
             " read, each from 0 to 1. Unit: share.");
}

void add_assumed_rates(KeyTable& table, Config& config) {
    AssumedRates& rates = config.assume;
    const AnalogParameters& analog = config.analog;
    const Need timing = needs_mode(Mode::timing);
    table.section({timing});
    table.add("assume.by_layer_kind", config.assumes_by_layer_kind)
        .doc(
            "Whether convolutions, and linear layers on sequences, take the rates measured on such "
            "layers, for each `assume.*` key that you do not give.");
    add_read_rates(table, "forward", rates.forward, analog.forward, {0.69, 0, 0.042});
    table.section({timing, needs_training()});
    add_read_rates(table, "backward", rates.backward, analog.backward, {0, 0, 0.01});
    const Need pulsed = needs("an optimizer that pulses each gradient",
                              [&] { return !traits_of(analog.optimizer).accumulates_digitally; });
    table.add("assume.train_length", rates.train_length)
        .range(0, 1e6)
        .defaults_to("1.2")
        .needing(pulsed)
        .needing(needs("update.update_bl_management",
                       [&] { return analog.update.update_bl_management; }))
        .doc(
            "Mean length of a rank-one update's pulse train, at most `update.desired_bl`. Unit: "
            "slots.");
    table.add("assume.pulse_density", rates.pulse_density)
        .range(0, 1e6)
        .defaults_to("0.0034")
        .needing(pulsed)
        .doc("Mean number of pulses that a rank-one update gives each used cell. Unit: pulses.");
    const Need transfers = needs("an optimizer with transfers", [&] {
        const OptimizerTraits& traits = traits_of(analog.optimizer);
        return traits.has_fast_array || traits.accumulates_digitally;
    });
    table.add("assume.transfer_train_length", rates.transfer_train_length)
        .range(0, 1e6)
        .defaults_to("16")
        .needing(transfers)
        .doc(
            "Mean length of the pulse train with which a transfer writes the weights. Unit: "
            "slots.");
    table.add("assume.transfer_pulse_density", rates.transfer_pulse_density)
        .range(0, 1e6)
        .defaults_to("4.1")
        .needing(transfers)
        .doc("Mean number of pulses that a transfer gives each cell that it writes. Unit: pulses.");
    table.section({timing, needs_training(), needs_fast_array(config)});
    add_read_rates(table, "transfer", rates.transfer, analog.optimizer.transfer_forward,
                   {0, 0, 0.12});
    table.section({});
}

}  // namespace

void add_run_keys(KeyTable& table, Config& config) {
    MappingOptions& mapping = config.mapping;
    table.add("simulation.burst", config.burst)
        .range(1, 1e9)
        .doc(
            "A burst is a run of vectors sent as one transaction, to save simulation time. This is "
            "its greatest length; 1 is the most exact and the slowest. Unit: vectors.");
    table.add("simulation.burst_share", config.burst_share)
        .range(0, 1)
        .doc(
            "Bursts are shortened until those along a pipeline add up to at most this, which "
            "bounds the delay that they add. Unit: share of a step.");
    table.add("simulation.steady_state", config.detects_steady_state)
        .needing(needs_mode(Mode::timing))
        .doc(
            "Whether the time of repeating work is extrapolated: that of a long run's later steps, "
            "of a large batch, and of a long generation.");
    table.add("simulation.sampling", config.samples_timing)
        .needing(needs_mode(Mode::functional))
        .doc(
            "Whether a functional run times only enough steps to know its latency within 1%. Every "
            "step's values are computed and its activity is counted.");
    table.add("simulation.values_ahead", config.computes_ahead)
        .needing(needs_mode(Mode::functional))
        .doc(
            "Whether values are computed in large pieces ahead of the timed bursts. Values do not "
            "depend on it; `false` also times every step, as `simulation.sampling=false` does.");
    table.add("mapping.vectors_in_flight", mapping.vectors_in_flight)
        .range(1, 65536)
        .doc(
            "The most vectors that one layer may have under way in one phase, if its buffers have "
            "room. Unit: vectors.");
    table.add_choice("mapping.replication", mapping.replication, {"none", "auto"})
        .doc(
            "Whether inference copies slow layers onto spare tiles, as far as that helps; `auto` "
            "needs a number in `chip.tiles`.");
    table.add_choice("mapping.placement", mapping.placement, {"in_order", "local"})
        .doc(
            "Where tiles and tensors go. `local` keeps tiles near the chip's centre and tensors in "
            "near buffers. `in_order` fills the chip from a corner, and leaves a tensor with its "
            "writer or in the global buffer.");
    table.add("mapping.spread", mapping.spreads)
        .doc(
            "Whether large digital operators use several cores, with their weights tiled for "
            "reuse.");
    table.add("mapping.share_tiles", mapping.shares_tiles)
        .doc("Whether small layers share tiles in inference, and take turns on them.");
    table
        .add_choice("mapping.search", mapping.search,
                    {"none", "latency", "throughput", "energy", "edp"})
        .doc(
            "What a [search of mappings](mapping.md#the-search) optimises; `edp` is energy times "
            "latency.");
    table.add("mapping.search_effort", mapping.search_effort)
        .range(0.01, 1000)
        .needing(needs("mapping.search", [&] { return mapping.search != Objective::none; }))
        .doc("Scales the number of mappings that a search estimates and simulates. Unit: factor.");
    table.add("digital.skip_masked", mapping.skips_masked)
        .doc("Whether attention leaves out the keys that causality or a window hides.");
    table.add("mapping.pack_groups", mapping.pack_groups)
        .doc("Whether groups of a grouped convolution share tiles.");
    table.add("mapping.threshold_bits", config.threshold_bits)
        .range(2, 64)
        .doc(
            "Width of the integer thresholds that replace a quantiser after a matrix product. A "
            "threshold that needs more saturates. Unit: bits.");
    add_assumed_rates(table, config);
}

}  // namespace crosstile
