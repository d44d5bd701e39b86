#include <algorithm>

#include "models/analog/optimizer_traits.h"
#include "sim/config/cost_keys.h"

namespace crosstile {
namespace {

constexpr double shortest_time = 1e-12;
constexpr const char* zigzag = "ZigZag-IMC's law (Sun, ICCAD 2023), 28 nm at 0.9 V";

/// Whether a built-in law holds: neither its key nor a part replaces it.
bool is_built_in(const Config& config, const char* key, const std::optional<double>& given) {
    return !given && !config.figures.contains(key);
}

bool any_law_uses(const Config& config, const char* variable) {
    return std::ranges::any_of(config.figures, [&](const auto& named) {
        return named.second.variables.contains(variable);
    });
}

Need needs_law_with(const Config& config, const char* variable) {
    return needs("a cell's law that uses it", [&config, variable] {
        return is_built_in(config, "crossbar.cell_energy", config.hardware.crossbar.cell_energy) ||
               any_law_uses(config, variable);
    });
}

Need needs_built_in_pass(const Config& config) {
    return needs("the built-in pass time", [&] {
        return is_built_in(config, "dac.pass_time", config.hardware.dac.pass_time);
    });
}

void add_array_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    const Key& kind = table.add_kinds("tile.kind", config.kinds.tile, config.kinds.tile.index)
                          .doc(
                              "The circuit that holds a block of weights and multiplies vectors by "
                              "it: an analog crossbar, or one of the [digital tiles](digital.md).");
    table.add_keys_of(kind, "", config.kinds.tile);
    table.add("tile.rows", keys.tile_rows)
        .range(1, 65536)
        .doc(
            "Number of inputs of one array. aihwkit's name `mapping.max_input_size` works too. "
            "Unit: rows.");
    table.add("tile.columns", keys.tile_columns)
        .range(1, 65536)
        .doc(
            "Number of outputs of one array. aihwkit's name `mapping.max_output_size` works too. "
            "Unit: columns.");
    table.add("tile.turn_vectors", keys.turn_vectors)
        .range(0, 65536)
        .defaults_to("32")
        .needing(needs_training())
        .doc(
            "While both forward and backward reads are waiting, an array does this many in one "
            "direction before it drains and switches to the other. With 0 it switches whenever the "
            "requests do, so its time depends on `simulation.burst`. Unit: vectors.");
    add_cost(table, "tile.leakage", keys.tile_leakage, Dimension::power)
        .assumed("1 mW")
        .doc(
            "Static power of one array that no other key covers; it is reported under `crossbar`.");
    add_cost(table, "tile.other_area", keys.tile_other_area, Dimension::area)
        .doc("Area of one array's registers and control; it is reported under `management`.");
    table.add("crossbar.read_voltage", keys.crossbar.read_voltage, Dimension::voltage)
        .range(0, 100)
        .assumed("0.2 V")
        .needing(needs_law_with(config, "read_voltage"))
        .doc("Voltage across a cell at full input.");
    add_cost(table, "crossbar.conductance", keys.crossbar.conductance, Dimension::conductance)
        .assumed("1 uS")
        .needing(needs_law_with(config, "conductance_us"))
        .doc("Conductance of a cell pair that holds the largest weight.");
    table.add("crossbar.off_conductance", config.analog.off_conductance)
        .range(0, 1)
        .assumed("0.1")
        .needing(needs_mode(Mode::functional))
        .doc(
            "Conductance of a cell pair that holds a weight of zero. Unit: share of "
            "`crossbar.conductance`.");
    add_time(table, "crossbar.read_time", keys.crossbar.read_time, shortest_time)
        .cited("40 ns", "Rasch, Nat. Commun. 2024, Table 1")
        .needing(needs("amplitude or bit-stream inputs",
                       [&] { return !dac_of(config.analog).width_steps(config.analog.forward); }))
        .needing(needs_built_in_pass(config))
        .doc("Duration of one pass, which is one application of the inputs to the array.");
    table.add("crossbar.read_phases", keys.crossbar.read_phases)
        .range(1, 16)
        .doc(
            "Number of phases in a pass, such as one for each sign of input and weight. Each phase "
            "takes the pass's time and the energy of the lines and converters. Values do not "
            "depend on it. Unit: phases.");
    table.add("crossbar.cell_energy", keys.crossbar.cell_energy, Dimension::energy)
        .range(0, 1)
        .doc("Energy of one cell in one pass at full input and weight; `auto` is V² × G × time.");
    table.add("crossbar.devices_per_weight", keys.crossbar.devices)
        .range(1, 1024)
        .needing(needs("a part whose laws count devices",
                       [&] { return any_law_uses(config, "devices"); }))
        .doc(
            "Number of devices in one cell, as the laws of `crossbar.part` and "
            "`crossbar.wire_part` count them. Unit: devices.");
    add_cost(table, "crossbar.wire_energy", keys.crossbar.wire_energy, Dimension::energy)
        .assumed("0.008 fJ")
        .doc(
            "Energy to charge one cell's length of a driven line. The default is 0.2 fF at 0.2 V.");
    add_cost(table, "crossbar.cell_area", keys.crossbar.cell_area, Dimension::area)
        .assumed("0.16 um2")
        .doc("Area of one cell pair with its access transistors.");
}

void add_converter_keys(KeyTable& table, Config& config) {
    DacKeys& dac = config.hardware.dac;
    AdcKeys& adc = config.hardware.adc;
    ChosenKinds& kinds = config.kinds;
    table.add("dac.bits", dac.bits)
        .range(2, 24)
        .doc(
            "Resolution of the DACs. It sets `inp_res` of every kind of read to 1 / (2^bits - 2). "
            "Unit: bits.");
    const Key& encoding = table.add_kinds("dac.encoding", kinds.dac, config.analog.encoding)
                              .doc(
                                  "How a DAC applies an input to its line: as a voltage, as the "
                                  "width of a pulse, or a few bits at a time.");
    table.add_keys_of(encoding, "dac.", kinds.dac, config.analog);
    add_time(table, "dac.step_time", dac.step_time, shortest_time)
        .cited("1 ns", "HERMES (Le Gallo, Nat. Electron. 2023), 14 nm")
        .needing(needs_built_in_pass(config))
        .doc("Duration of one step of a pulse-width input.");
    table.add("dac.pass_time", dac.pass_time, Dimension::time)
        .range(shortest_time, 1)
        .doc(
            "Duration of one pass, in place of `crossbar.read_time` and the steps of a pulse "
            "width; `auto` uses those.");
    add_cost(table, "dac.energy_per_bit", dac.energy_per_bit, Dimension::energy)
        .cited("40.5 fJ", zigzag)
        .needing(needs(
            "the DAC's energy law",
            [&] { return is_built_in(config, "dac.conversion_energy", dac.conversion_energy); }))
        .doc("Energy of one DAC conversion, for each bit of resolution.");
    table.add("dac.conversion_energy", dac.conversion_energy, Dimension::energy)
        .range(0, 1)
        .doc("Energy of one DAC conversion; `auto` is its bits times `dac.energy_per_bit`.");
    add_cost(table, "dac.area", dac.area, Dimension::area)
        .assumed("50 um2")
        .doc("Area of one line's DAC and driver.");

    const Need energy_law = needs("the ADC's energy law", [&] {
        return is_built_in(config, "adc.conversion_energy", adc.conversion_energy);
    });
    const Need time_law = needs("the ADC's time law", [&] {
        return is_built_in(config, "adc.conversion_time", adc.conversion_time);
    });
    const Key& kind = table.add_kinds("adc.kind", kinds.adc, kinds.adc.index)
                          .doc(
                              "How an array's outputs are converted. With `multiplexed`, the "
                              "columns take turns on `adc.count` converters.");
    table.add_keys_of(kind, "adc.", kinds.adc);
    table.add("adc.bits", adc.bits)
        .range(2, 24)
        .doc(
            "Resolution of the ADCs. It sets `out_res` of every kind of read to 1 / (2^bits - 2). "
            "Unit: bits.");
    table.add("adc.count", adc.count)
        .range(1, 65536)
        .defaults_to("128")
        .doc("Number of ADCs that the columns of one array share. Unit: ADCs.");
    table.add("adc.sample_and_hold", adc.holds_samples)
        .doc("Whether the array may start a pass while the ADCs convert the last one.");
    add_cost(table, "adc.energy_per_bit", adc.energy_per_bit, Dimension::energy)
        .cited("81 fJ", zigzag)
        .needing(energy_law)
        .doc("Energy of one ADC conversion, for each bit of resolution.");
    add_cost(table, "adc.energy_per_level_squared", adc.energy_per_level_squared, Dimension::energy)
        .cited("0.81 aJ", zigzag)
        .needing(energy_law)
        .doc("Further energy of one ADC conversion, which is multiplied by 4^bits.");
    add_time(table, "adc.time_per_bit", adc.time_per_bit)
        .cited("0.64 ns", zigzag)
        .needing(time_law)
        .doc("Time of one ADC conversion, for each bit of resolution.");
    add_time(table, "adc.time_per_bit_and_row", adc.time_per_bit_and_row)
        .cited("6.53 ps", zigzag)
        .needing(time_law)
        .doc(
            "Further time of one ADC conversion, for each bit and each cell along the line that is "
            "read.");
    table.add("adc.conversion_time", adc.conversion_time, Dimension::time)
        .range(shortest_time, 1)
        .doc(
            "Time of one ADC conversion; `auto` follows from `adc.time_per_bit` and "
            "`adc.time_per_bit_and_row`.");
    table.add("adc.conversion_energy", adc.conversion_energy, Dimension::energy)
        .range(0, 1)
        .doc(
            "Energy of one ADC conversion; `auto` follows from `adc.energy_per_bit` and "
            "`adc.energy_per_level_squared`.");
    table.add("adc.area", adc.area, Dimension::area)
        .range(0, 1)
        .doc("Area of one ADC; `auto` follows from its bits by ZigZag-IMC's law.");
}

void add_periphery_keys(KeyTable& table, Hardware& keys) {
    table.add("manager.lanes", keys.manager.lanes)
        .range(1, 1e9)
        .defaults_to("64")
        .doc(
            "Lanes of a tile's noise manager, and of its bound manager. Each starts one operation "
            "per cycle. Unit: lanes.");
    table.add("manager.frequency", keys.manager.frequency, Dimension::frequency)
        .range(1, 1e15)
        .assumed("1 GHz")
        .doc("Clock frequency of the noise and bound managers.");
    add_cost(table, "manager.op_energy", keys.manager.op_energy, Dimension::energy)
        .assumed("0.1 pJ")
        .doc(
            "Energy of one comparison, scaling or shift-and-add in a manager, at the converters' "
            "width.");
    add_cost(table, "manager.lane_area", keys.manager.lane_area, Dimension::area)
        .assumed("400 um2")
        .doc("Area of one lane of a manager.");
    table.section({needs_training()});
    add_time(table, "pulse.slot_time", keys.pulse.slot_time, shortest_time)
        .cited("5 ns", "Rasch, Nat. Commun. 2024, Table 1")
        .doc("Duration of one slot of an update's pulse train.");
    add_cost(table, "pulse.line_energy", keys.pulse.line_energy, Dimension::energy)
        .assumed("20 fJ")
        .doc("Energy of one row's or column's pulse generator in one slot.");
    add_cost(table, "pulse.energy", keys.pulse.energy, Dimension::energy)
        .assumed("100 fJ")
        .doc("Energy of one pulse at a device. Published figures run from 1 fJ to 3 pJ.");
    add_cost(table, "pulse.line_area", keys.pulse.line_area, Dimension::area)
        .assumed("30 um2")
        .doc("Area of one row's or column's pulse generator.");
    table.section({});
}

void add_programming_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    const MappingOptions& mapping = config.mapping;
    table.add("programming.weight_bits", keys.weight_bits)
        .range(2, 16)
        .defaults_to("8")
        .doc(
            "Width at which a tile's weights are stored in DRAM, before lossless compression. "
            "Unit: bits.");
    table.section({{"inference on a machine of fixed size", [&](const RunOptions& run) {
                        return run.task == Task::inference && mapping.tiles_per_chip &&
                               mapping.chips;
                    }}});
    table.add("mapping.stages", config.mapping.stages)
        .doc(
            "Whether a network that does not fit the tiles may run in stages, which pay for "
            "reprogramming them. If not, it is refused.");
    add_time(table, "programming.row_time", keys.programming_row_time)
        .cited("86 ns", std::string(puma) + ", 11 µs for 128 rows of ReRAM")
        .doc("Time to program one row of an array between stages.");
    add_cost(table, "programming.cell_energy", keys.programming_cell_energy, Dimension::energy)
        .cited("1.3 pJ", std::string(puma) + ", ReRAM")
        .doc("Energy to program one weight between stages.");
    table.section({});
}

void add_endurance_keys(KeyTable& table, Config& config) {
    const MappingOptions& mapping = config.mapping;
    const Need is_written{"training, or a machine of fixed size", [&](const RunOptions& run) {
                              return run.task == Task::training ||
                                     (mapping.tiles_per_chip && mapping.chips);
                          }};
    table.add("endurance.pulses", config.hardware.endurance)
        .range(1, 1e30)
        .assumed("1e9")
        .needing(is_written)
        .doc("Number of pulses or programmings that a device survives. Unit: pulses.");
    table.add("endurance.fast_pulses", config.hardware.fast_endurance, Dimension::none)
        .range(1, 1e30)
        .needing(needs_training())
        .needing(needs_fast_array(config))
        .doc(
            "Number of pulses that a device of the fast array survives; `auto` is "
            "`endurance.pulses`. Unit: pulses.");
    table.add("endurance.life", config.hardware.life, Dimension::time)
        .range(0, 1e12)
        .defaults_to("1 y")
        .needing(is_written)
        .doc(
            "The life that you require of the devices, running without a pause. If they do not "
            "last so long, the report has `wears_out`. The default is a year.");
}

}  // namespace

void add_tile_keys(KeyTable& table, Config& config) {
    add_array_keys(table, config);
    add_converter_keys(table, config);
    add_periphery_keys(table, config.hardware);
    add_programming_keys(table, config);
    add_endurance_keys(table, config);
}

}  // namespace crosstile
