#include "sim/config/part_slots.h"

#include "sim/config/parts.h"
#include "sim/config/resolution.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

Variables no_variables(const Config& /*config*/) { return {}; }

Variables memory_variables(double bytes) { return {{"size_kib", bytes / 1024}}; }

Variables rows_variable(const Config& config) { return {{"rows", config.hardware.tile_rows}}; }

Variables link_variables(const ChannelKeys& link) { return {{"gb_per_s", link.bandwidth / 1e9}}; }

}  // namespace

const std::vector<PartSlot>& part_slots() {
    static const std::vector<PartSlot> table{
        {"adc.part", "adc", "energy=adc.conversion_energy time=adc.conversion_time area=adc.area",
         no_variables, "the ADCs"},
        {"dac.part", "dac",
         "energy=dac.conversion_energy area=dac.area step_time=dac.step_time "
         "pass_time=dac.pass_time",
         [](const Config& config) {
             return Variables{{"bits", bits_per_pass(config.analog, config.analog.forward)}};
         },
         "the line drivers"},
        {"crossbar.part", "cell",
         "area=crossbar.cell_area read_voltage=crossbar.read_voltage "
         "conductance=crossbar.conductance off_conductance=crossbar.off_conductance "
         "read_energy=crossbar.cell_energy pulse_energy=pulse.energy pulse_time=pulse.slot_time "
         "programming_energy=programming.cell_energy programming_time=programming.row_time "
         "endurance=endurance.pulses",
         array_variables, "the cells; `auto` takes the device's own"},
        {"crossbar.wire_part", "wire", "energy=crossbar.wire_energy", array_variables,
         "the array's lines"},
        {"tile.control_part", "control", "area=tile.other_area",
         [](const Config& config) {
             const Hardware& keys = config.hardware;
             return Variables{{"rows", keys.tile_rows},
                              {"columns", keys.tile_columns},
                              {"devices", keys.crossbar.devices}};
         },
         "an array's decoders, write circuits and control"},
        {"systolic.part", "systolic",
         "mac_energy=systolic.mac_energy write_energy=systolic.write_energy "
         "weight_area=systolic.weight_area weight_leakage=systolic.weight_leakage",
         rows_variable, "a systolic array's multipliers", "systolic", "weight_bits input_bits"},
        {"digital_imc.part", "digital_imc",
         "mac_energy=digital_imc.mac_energy write_energy=digital_imc.write_energy "
         "weight_area=digital_imc.weight_area weight_leakage=digital_imc.weight_leakage",
         rows_variable, "a digital in-memory macro", "digital_imc",
         "weight_bits input_bits bits_per_cycle weights_per_multiplier"},
        {"manager.part", "manager", "op_energy=manager.op_energy lane_area=manager.lane_area",
         [](const Config& config) {
             return Variables{
                 {"bits", charged_bits(config.analog.forward.out_res, config.hardware.adc.bits)}};
         },
         "the noise and bound managers"},
        {"digital.part", "digital",
         "add_energy=digital.add_energy compare_energy=digital.compare_energy "
         "multiply_energy=digital.multiply_energy mac_energy=digital.mac_energy "
         "divide_energy=digital.divide_energy special_energy=digital.special_energy "
         "lane_area=digital.lane_area lane_leakage=digital.lane_leakage",
         [](const Config& config) {
             return Variables{{"bits", config.hardware.digital.word_bits}};
         },
         "the cores"},
        {"buffer.part", "memory",
         "byte_energy=buffer.byte_energy latency=buffer.latency area=buffer.area_per_mib "
         "leakage=buffer.leakage_per_mib",
         [](const Config& config) { return memory_variables(config.hardware.local_size); },
         "the local buffers"},
        {"buffer.global_part", "memory",
         "byte_energy=buffer.global_byte_energy latency=buffer.global_latency "
         "area=buffer.global_area_per_mib leakage=buffer.global_leakage_per_mib",
         [](const Config& config) { return memory_variables(config.hardware.global_size); },
         "the global buffer"},
        {"optimizer_memory.part", "memory",
         "byte_energy=optimizer_memory.byte_energy latency=optimizer_memory.latency "
         "area=optimizer_memory.area_per_mib leakage=optimizer_memory.leakage_per_mib",
         [](const Config& config) {
             return memory_variables(
                 static_cast<double>(config.hardware.tiles_per_cluster) *
                 static_cast<double>(optimizer_bytes_per_tile(config, Task::training)));
         },
         "a cluster's optimizer memory"},
        {"noc.part", "router",
         "byte_energy=noc.byte_energy area=noc.router_area leakage=noc.router_leakage "
         "latency=noc.latency",
         [](const Config& config) { return link_variables(config.hardware.noc); }, "the routers"},
        {"link.part", "link",
         "byte_energy=link.byte_energy area=link.area static_power=link.static_power "
         "latency=link.latency",
         [](const Config& config) { return link_variables(config.hardware.link); },
         "the links between chips"},
        {"dram.part", "dram",
         "byte_energy=dram.byte_energy static_power=dram.static_power latency=dram.latency",
         [](const Config& config) {
             Variables variables = link_variables(config.hardware.dram);
             variables.merge(memory_variables(config.hardware.dram_size));
             return variables;
         },
         "the DRAM"}};
    return table;
}

std::vector<std::pair<std::string, std::string>> keys_by_figure(const PartSlot& slot) {
    std::vector<std::pair<std::string, std::string>> keys;
    for (const std::string& pair : split(slot.figures, ' ')) {
        const auto halves = split(pair, '=');
        keys.emplace_back(halves[0], halves[1]);
    }
    return keys;
}

}  // namespace crosstile
