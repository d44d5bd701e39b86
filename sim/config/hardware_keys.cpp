#include <array>

#include "models/analog/optimizer_traits.h"
#include "sim/config/key.h"

namespace crosstile {
namespace {

constexpr double shortest_time = 1e-12;
constexpr const char* zigzag = "ZigZag-IMC's law (Sun, ICCAD 2023), 28 nm at 0.9 V";
constexpr const char* puma = "PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm";
constexpr const char* isaac = "ISAAC (Shafiee, ISCA 2016), Table I, 32 nm";

Key& add_time(KeyTable& table, const std::string& name, double& field, double lowest = 0.0) {
    return table.add(name, field, Dimension::time).range(lowest, 1);
}

Key& add_cost(KeyTable& table, const std::string& name, double& field, Dimension dimension) {
    return table.add(name, field, dimension).range(0, dimension == Dimension::power ? 1e3 : 1);
}

Key& add_bandwidth(KeyTable& table, const std::string& name, double& field) {
    return table.add(name, field, Dimension::bandwidth).range(1, 1e24);
}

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

void add_density(KeyTable& table, const std::string& prefix, DensityKeys& keys) {
    table.add(prefix + "area_per_mib", keys.area, Dimension::area)
        .range(0, 1)
        .doc("One MiB of it, if that differs from a local buffer's.");
    table.add(prefix + "leakage_per_mib", keys.leakage, Dimension::power)
        .range(0, 1e3)
        .doc("The same MiB.");
}

void add_array_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    const InputEncoding& encoding = config.analog.encoding;
    table.add("tile.rows", keys.tile_rows)
        .range(1, 65536)
        .doc("Inputs of one array. Also `mapping.max_input_size`.");
    table.add("tile.columns", keys.tile_columns)
        .range(1, 65536)
        .doc("Outputs of one array. Also `mapping.max_output_size`.");
    add_cost(table, "tile.leakage", keys.tile_leakage, Dimension::power)
        .assumed("1 mW")
        .doc("Static power of one array with its converters and managers.");
    add_cost(table, "tile.other_area", keys.tile_other_area, Dimension::area)
        .doc("Registers and control of one array; reported under `management`.");
    table.add("crossbar.read_voltage", keys.crossbar.read_voltage, Dimension::voltage)
        .range(0, 100)
        .assumed("0.2 V")
        .needing(needs_law_with(config, "read_voltage"))
        .doc("Across a cell at full input.");
    add_cost(table, "crossbar.conductance", keys.crossbar.conductance, Dimension::conductance)
        .assumed("1 uS")
        .needing(needs_law_with(config, "conductance_us"))
        .doc("Of a cell pair that holds the largest weight.");
    table.add("crossbar.off_conductance", config.analog.off_conductance)
        .range(0, 1)
        .assumed("0.1")
        .needing(needs_mode(Mode::functional))
        .doc("Of a pair that holds zero, as a share of `crossbar.conductance`.");
    add_time(table, "crossbar.read_time", keys.crossbar.read_time, shortest_time)
        .cited("40 ns", "Rasch, Nat. Commun. 2024, Table 1")
        .needing(needs("amplitude or bit-stream inputs",
                       [&] { return encoding != InputEncoding::pulse_width; }))
        .needing(needs_built_in_pass(config))
        .doc("One pass over the array.");
    table.add("crossbar.read_phases", keys.crossbar.read_phases)
        .range(1, 16)
        .doc(
            "Phases of a pass, such as one for each sign of input and weight. Each takes the "
            "pass's time and the energy of the lines and converters. Values do not depend on it.");
    table.add("crossbar.cell_energy", keys.crossbar.cell_energy, Dimension::energy)
        .range(0, 1)
        .doc("One cell in one pass at full input and weight; replaces V² × G × time.");
    table.add("crossbar.devices_per_weight", keys.crossbar.devices)
        .range(1, 1024)
        .needing(needs("a part whose laws count devices",
                       [&] { return any_law_uses(config, "devices"); }))
        .doc("Devices in one cell, for the laws of `crossbar.part` and `crossbar.wire_part`.");
    add_cost(table, "crossbar.wire_energy", keys.crossbar.wire_energy, Dimension::energy)
        .assumed("0.008 fJ")
        .doc("Charging one cell's length of a driven line: 0.2 fF at 0.2 V.");
    add_cost(table, "crossbar.cell_area", keys.crossbar.cell_area, Dimension::area)
        .assumed("0.16 um2")
        .doc("One cell pair with its access transistors.");
}

void add_converter_keys(KeyTable& table, Config& config) {
    DacKeys& dac = config.hardware.dac;
    AdcKeys& adc = config.hardware.adc;
    InputEncoding& encoding = config.analog.encoding;
    table.add("dac.bits", dac.bits)
        .range(2, 24)
        .doc("Sets `inp_res` of every kind of read to 1 / (2^bits - 2).");
    table.add_choice("dac.encoding", encoding, {"amplitude", "pulse_width", "bit_stream"})
        .doc("How an input reaches its line.");
    table.add("dac.stream_bits", config.analog.stream_bits)
        .range(1, 24)
        .needing(needs("bit-stream inputs", [&] { return encoding == InputEncoding::bit_stream; }))
        .doc("Input bits in each pass of a bit stream.");
    add_time(table, "dac.step_time", dac.step_time, shortest_time)
        .cited("1 ns", "HERMES (Le Gallo, Nat. Electron. 2023), 14 nm")
        .needing(
            needs("pulse-width inputs", [&] { return encoding == InputEncoding::pulse_width; }))
        .needing(needs_built_in_pass(config))
        .doc("One step of a pulse width.");
    table.add("dac.pass_time", dac.pass_time, Dimension::time)
        .range(shortest_time, 1)
        .doc("One pass; replaces `crossbar.read_time` and the steps of a pulse width.");
    add_cost(table, "dac.energy_per_bit", dac.energy_per_bit, Dimension::energy)
        .cited("40.5 fJ", zigzag)
        .needing(needs(
            "the DAC's energy law",
            [&] { return is_built_in(config, "dac.conversion_energy", dac.conversion_energy); }))
        .doc("A conversion costs this for each bit.");
    table.add("dac.conversion_energy", dac.conversion_energy, Dimension::energy)
        .range(0, 1)
        .doc("One conversion; replaces the law.");
    add_cost(table, "dac.area", dac.area, Dimension::area)
        .assumed("50 um2")
        .doc("One line's driver.");

    const Need energy_law = needs("the ADC's energy law", [&] {
        return is_built_in(config, "adc.conversion_energy", adc.conversion_energy);
    });
    const Need time_law = needs("the ADC's time law", [&] {
        return is_built_in(config, "adc.conversion_time", adc.conversion_time);
    });
    table.add("adc.bits", adc.bits)
        .range(2, 24)
        .doc("Sets `out_res` of every kind of read to 1 / (2^bits - 2).");
    table.add("adc.count", adc.count).range(1, 65536).defaults_to("128").doc("ADCs of one array.");
    table.add("adc.sample_and_hold", adc.holds_samples)
        .doc("Whether the array may start a pass while the ADCs convert the last one.");
    add_cost(table, "adc.energy_per_bit", adc.energy_per_bit, Dimension::energy)
        .cited("81 fJ", zigzag)
        .needing(energy_law)
        .doc("The term of a conversion's energy that grows with bits.");
    add_cost(table, "adc.energy_per_level_squared", adc.energy_per_level_squared, Dimension::energy)
        .cited("0.81 aJ", zigzag)
        .needing(energy_law)
        .doc("The term that grows with 4^bits.");
    add_time(table, "adc.time_per_bit", adc.time_per_bit)
        .cited("0.64 ns", zigzag)
        .needing(time_law)
        .doc("A conversion takes this for each bit.");
    add_time(table, "adc.time_per_bit_and_row", adc.time_per_bit_and_row)
        .cited("6.53 ps", zigzag)
        .needing(time_law)
        .doc("And this for each bit and each cell along the line that is read.");
    table.add("adc.conversion_time", adc.conversion_time, Dimension::time)
        .range(shortest_time, 1)
        .doc("One conversion; replaces the law.");
    table.add("adc.conversion_energy", adc.conversion_energy, Dimension::energy)
        .range(0, 1)
        .doc("One conversion; replaces the law.");
    table.add("adc.area", adc.area, Dimension::area)
        .range(0, 1)
        .doc("One ADC; replaces ZigZag-IMC's law in bits.");
}

void add_periphery_keys(KeyTable& table, Hardware& keys) {
    table.add("manager.lanes", keys.manager.lanes)
        .range(1, 1e9)
        .defaults_to("64")
        .doc("Operations that the noise manager, and the bound manager, start per cycle.");
    table.add("manager.frequency", keys.manager.frequency, Dimension::frequency)
        .range(1, 1e15)
        .assumed("1 GHz")
        .doc("Their clock.");
    add_cost(table, "manager.op_energy", keys.manager.op_energy, Dimension::energy)
        .assumed("0.1 pJ")
        .doc("One comparison, scaling or shift-and-add at the converters' width.");
    add_cost(table, "manager.lane_area", keys.manager.lane_area, Dimension::area)
        .assumed("400 um2")
        .doc("One lane.");
    table.section({needs_training()});
    add_time(table, "pulse.slot_time", keys.pulse.slot_time, shortest_time)
        .cited("5 ns", "Rasch, Nat. Commun. 2024, Table 1")
        .doc("One slot of a pulse train.");
    add_cost(table, "pulse.line_energy", keys.pulse.line_energy, Dimension::energy)
        .assumed("20 fJ")
        .doc("One row's or column's generator in one slot.");
    add_cost(table, "pulse.energy", keys.pulse.energy, Dimension::energy)
        .assumed("100 fJ")
        .doc("One pulse at a device. Published figures run from 1 fJ to 3 pJ.");
    add_cost(table, "pulse.line_area", keys.pulse.line_area, Dimension::area)
        .assumed("30 um2")
        .doc("One generator.");
    table.section({});
}

void add_programming_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    const MappingOptions& mapping = config.mapping;
    table.add("programming.weight_bits", keys.weight_bits)
        .range(2, 16)
        .defaults_to("8")
        .doc("Size of a tile's weight in DRAM, before it is encoded.");
    table.section({{"inference on a machine of fixed size", [&](const RunOptions& run) {
                        return run.task == Task::inference && mapping.tiles_per_chip &&
                               mapping.chips;
                    }}});
    table.add("mapping.stages", config.mapping.stages)
        .doc("Whether a network that is too large runs in stages, and pays for reprogramming.");
    add_time(table, "programming.row_time", keys.programming_row_time)
        .cited("86 ns", std::string(puma) + ", 11 µs for 128 rows of ReRAM")
        .doc("Writing one row of an array between stages.");
    add_cost(table, "programming.cell_energy", keys.programming_cell_energy, Dimension::energy)
        .cited("1.3 pJ", std::string(puma) + ", ReRAM")
        .doc("Writing one weight.");
    table.section({});
}

void add_endurance_keys(KeyTable& table, Config& config) {
    const MappingOptions& mapping = config.mapping;
    table.add("endurance.pulses", config.hardware.endurance)
        .range(1, 1e30)
        .assumed("1e9")
        .needing({"training, or a machine of fixed size",
                  [&](const RunOptions& run) {
                      return run.task == Task::training ||
                             (mapping.tiles_per_chip && mapping.chips);
                  }})
        .doc("Pulses or programmings that a device survives.");
    table.add("endurance.fast_pulses", config.hardware.fast_endurance, Dimension::none)
        .range(1, 1e30)
        .needing(needs_training())
        .needing(needs("an optimizer with a fast array",
                       [&] { return traits_of(config.analog.optimizer.kind).has_fast_array; }))
        .doc("The same for the fast array, if it differs.");
}

void add_digital_keys(KeyTable& table, DigitalKeys& keys) {
    struct ClassRow {
        const char* cycles;
        const char* energy;
        const char* source;
    };
    const PerEnum<OpClass, ClassRow> classes{
        {{{"1", "0.27 pJ", puma},
          {"1", "0.27 pJ", puma},
          {"1", "0.57 pJ", puma},
          {"1", "0.84 pJ", "the sum of PUMA's multiply and add"},
          {"1", "1.08 pJ", puma},
          {"4", "2 pJ", Key::assumption}}}};
    table.add("digital.lanes", keys.lanes)
        .range(1, 1e12)
        .defaults_to("256")
        .doc("Operations that a core starts per cycle.");
    table.add("digital.frequency", keys.frequency, Dimension::frequency)
        .range(1, 1e15)
        .cited("1 GHz", puma)
        .doc("A core's clock.");
    table.add("digital.word_bits", keys.word_bits)
        .range(1, 64)
        .defaults_to("16")
        .doc(
            "Size of an activation, gradient or digital parameter in memory and on links. Values "
            "are not rounded to it.");
    for (const OpClass op_class : every<OpClass>()) {
        const std::string name(name_of(op_class));
        const ClassRow& row = classes[op_class];
        table.add("digital." + name + "_cycles", keys.cycles[op_class])
            .range(1, 1e6)
            .cited(row.cycles, row.source)
            .doc("Cycles for which one `" + name + "` keeps its lane.");
        add_cost(table, "digital." + name + "_energy", keys.energy[op_class], Dimension::energy)
            .cited(row.energy, row.source)
            .doc("One 16-bit `" + name + "`.");
    }
    add_cost(table, "digital.lane_area", keys.lane_area, Dimension::area)
        .cited("4030 um2", puma)
        .doc("One lane.");
    add_cost(table, "digital.lane_leakage", keys.lane_leakage, Dimension::power)
        .cited("0.19 mW", puma)
        .doc("One lane.");
}

void add_memory_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    const std::string edram = std::string(puma) + ", 128 KB eDRAM";
    table.add("buffer.local_size", keys.local_size, Dimension::size)
        .range(1, 1e15)
        .defaults_to("1 MiB")
        .doc("One cluster's buffer.");
    table.add("buffer.global_size", keys.global_size, Dimension::size)
        .range(0, 1e15)
        .defaults_to("32 MiB")
        .doc("One chip's buffer.");
    table.add("buffer.spill", config.mapping.spill)
        .doc("Whether a tensor that fits no buffer may go to DRAM.");
    add_bandwidth(table, "buffer.bandwidth", keys.local_buffer.bandwidth)
        .assumed("128 GB/s")
        .doc("A buffer's one port.");
    table.add("buffer.global_bandwidth", keys.global_bandwidth, Dimension::bandwidth)
        .range(1, 1e24)
        .doc("The global buffer's port, if it differs.");
    add_time(table, "buffer.latency", keys.local_buffer.latency)
        .cited("2 ns", edram)
        .doc("Of a local buffer.");
    add_time(table, "buffer.global_latency", keys.global_buffer.latency)
        .assumed("10 ns")
        .doc("Of the global buffer.");
    add_cost(table, "buffer.byte_energy", keys.local_buffer.byte_energy, Dimension::energy)
        .cited("0.79 pJ", edram)
        .doc("Reading or writing one byte of a local buffer.");
    add_cost(table, "buffer.global_byte_energy", keys.global_buffer.byte_energy, Dimension::energy)
        .assumed("3 pJ")
        .doc("The same for the global buffer.");
    add_cost(table, "buffer.area_per_mib", keys.memory_per_mebibyte.area, Dimension::area)
        .cited("0.968 mm2", edram)
        .doc("One MiB of a local buffer, and by default of the other memories.");
    add_cost(table, "buffer.leakage_per_mib", keys.memory_per_mebibyte.leakage, Dimension::power)
        .cited("6.16 mW", edram)
        .doc("The same MiB.");
    add_density(table, "buffer.global_", keys.global_density);

    const OptimizerKind& kind = config.analog.optimizer.kind;
    table.section({needs_training(), needs("an optimizer with a digital matrix",
                                           [&] { return traits_of(kind).digital_matrices > 0; })});
    table.add("optimizer_memory.word_bits", keys.state_bits)
        .range(1, 64)
        .defaults_to("16")
        .doc("Size of an element of the optimizer's matrices. Values are not rounded to it.");
    add_bandwidth(table, "optimizer_memory.bandwidth", keys.optimizer_memory.bandwidth)
        .assumed("128 GB/s")
        .doc("The port of one cluster's memory.");
    add_time(table, "optimizer_memory.latency", keys.optimizer_memory.latency)
        .cited("2 ns", edram)
        .doc("Of one access.");
    add_cost(table, "optimizer_memory.byte_energy", keys.optimizer_memory.byte_energy,
             Dimension::energy)
        .cited("0.79 pJ", edram)
        .doc("Reading or writing one byte.");
    add_density(table, "optimizer_memory.", keys.optimizer_density);
    table.section({});

    table.add("dram.size", keys.dram_size, Dimension::size)
        .range(1, 1e18)
        .defaults_to("64 GiB")
        .doc("The DRAM behind one chip.");
    add_bandwidth(table, "dram.bandwidth", keys.dram.bandwidth)
        .assumed("64 GB/s")
        .doc("Reads and writes together.");
    add_time(table, "dram.latency", keys.dram.latency).assumed("50 ns").doc("Of one access.");
    add_cost(table, "dram.byte_energy", keys.dram.byte_energy, Dimension::energy)
        .cited("31.2 pJ", "HBM2 at 3.9 pJ a bit (O'Connor, MICRO 2017)")
        .doc("Reading or writing one byte.");
    add_cost(table, "dram.static_power", keys.dram_power, Dimension::power)
        .assumed("100 mW")
        .doc("Refresh and standby of one DRAM.");
    add_time(table, "dma.latency", keys.dma_latency)
        .assumed("10 ns")
        .doc("Added to each transfer to or from DRAM.");
    add_cost(table, "dma.area", keys.dma_area, Dimension::area)
        .assumed("0.05 mm2")
        .doc("Reported under `noc`.");
}

void add_link_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    add_bandwidth(table, "noc.bandwidth", keys.noc.bandwidth)
        .assumed("64 GB/s")
        .doc("One direction of one mesh link.");
    add_time(table, "noc.latency", keys.noc.latency).assumed("2 ns").doc("One hop.");
    add_cost(table, "noc.byte_energy", keys.noc.byte_energy, Dimension::energy)
        .cited("1.12 pJ", std::string(isaac) + ", with every port busy")
        .doc("One byte over one hop.");
    add_cost(table, "noc.router_area", keys.router.area, Dimension::area)
        .cited("0.151 mm2", isaac)
        .doc("One router.");
    add_cost(table, "noc.router_leakage", keys.router.leakage, Dimension::power)
        .cited("0.41 mW", puma)
        .doc("One router.");
    add_cost(table, "link.area", keys.link_interfaces.area, Dimension::area)
        .assumed("2 mm2")
        .doc("One chip's interfaces to other chips.");
    add_cost(table, "link.static_power", keys.link_interfaces.leakage, Dimension::power)
        .assumed("20 mW")
        .doc("The same interfaces.");
    table.section({needs("more than one chip", [&] { return config.mapping.chips != 1; })});
    add_bandwidth(table, "link.bandwidth", keys.link.bandwidth)
        .cited("6.4 GB/s", isaac)
        .doc("One direction of one link between chips.");
    add_time(table, "link.latency", keys.link.latency)
        .assumed("20 ns")
        .doc("One hop between chips.");
    add_cost(table, "link.byte_energy", keys.link.byte_energy, Dimension::energy)
        .cited("4 pJ", "UCIe 1.0's target of 0.5 pJ a bit")
        .doc("One byte over one hop.");
    table.section({});
}

}  // namespace

void add_hardware_keys(KeyTable& table, Config& config) {
    table.add("system.chips", config.mapping.chips)
        .range(1, 65536)
        .doc("Chips on a mesh of links; `auto` is as many as the network needs.");
    table.add("chip.tiles", config.mapping.tiles_per_chip)
        .range(1, 1e7)
        .doc(
            "Arrays on one chip, the optimizer's included; `auto` is as many as the network "
            "needs.");
    table.add("cluster.tiles", config.hardware.tiles_per_cluster)
        .range(1, 65536)
        .doc("Arrays of weights that share a core, a buffer and a router.");
    add_array_keys(table, config);
    add_converter_keys(table, config);
    add_periphery_keys(table, config.hardware);
    add_programming_keys(table, config);
    add_endurance_keys(table, config);
    add_digital_keys(table, config.hardware.digital);
    add_memory_keys(table, config);
    add_link_keys(table, config);
}

}  // namespace crosstile
