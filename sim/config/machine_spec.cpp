#include "sim/config/machine_spec.h"

#include <cmath>

#include "models/analog/optimizer_traits.h"
#include "models/base/arithmetic.h"

namespace crosstile {
namespace {

ReadCosts read_costs(const Config& config, const ReadParameters& read, std::int64_t summed_lines) {
    const Hardware& keys = config.hardware;
    const AnalogParameters& analog = config.analog;
    const auto adc_bits = static_cast<double>(charged_bits(read.out_res, keys.adc.bits));
    const std::int64_t dac_bits = analog.encoding == InputEncoding::bit_stream
                                      ? std::min(analog.stream_bits, read.inp_bits)
                                      : read.inp_bits;
    // One bit of a pulse width is its sign.
    const double pass_time = analog.encoding == InputEncoding::pulse_width
                                 ? (std::exp2(read.inp_bits - 1) - 1) * keys.dac.step_time
                                 : keys.crossbar.read_time;
    const double volts = keys.crossbar.read_voltage;
    const double time_per_bit =
        keys.adc.time_per_bit + keys.adc.time_per_bit_and_row * static_cast<double>(summed_lines);
    return {.passes = passes_of(analog, read),
            .pass_time = Seconds(pass_time),
            .cell_energy = Joules(volts * volts * keys.crossbar.conductance * pass_time),
            .dac_energy = Joules(keys.dac.conversion_energy.value_or(
                keys.dac.energy_per_bit * static_cast<double>(dac_bits))),
            .adc_time = Seconds(keys.adc.conversion_time.value_or(adc_bits * time_per_bit)),
            .adc_energy = Joules(keys.adc.conversion_energy.value_or(
                keys.adc.energy_per_bit * adc_bits +
                keys.adc.energy_per_level_squared * std::pow(4.0, adc_bits)))};
}

/// An ADC must resolve the finest of the reads that use it.
double adc_area(const Config& config, Task task) {
    const AnalogParameters& analog = config.analog;
    const auto bits_of = [&](const ReadParameters& read) {
        return charged_bits(read.out_res, config.hardware.adc.bits);
    };
    std::int64_t bits = bits_of(analog.forward);
    if (task == Task::training) {
        bits = std::max(bits, bits_of(analog.backward));
        if (traits_of(analog.optimizer.kind).has_fast_array) {
            bits = std::max(bits, bits_of(analog.optimizer.transfer_forward));
        }
    }
    // ZigZag-IMC's law, in square micrometres.
    const double law = std::exp2(bits) * std::pow(10.0, 1.206 - 0.0369 * static_cast<double>(bits));
    return config.hardware.adc.area.value_or(law * 1e-12);
}

TileSpec tile_spec(const Config& config, Task task) {
    const Hardware& keys = config.hardware;
    const std::int64_t rows = keys.tile_rows;
    const std::int64_t columns = keys.tile_columns;
    TileSpec tile{
        .rows = rows,
        .columns = columns,
        .adc_count = keys.adc.count,
        .forward = read_costs(config, config.analog.forward, rows),
        .backward = read_costs(config, config.analog.backward, columns),
        .transfer = read_costs(config, config.analog.optimizer.transfer_forward, rows),
        .wire_energy = Joules(keys.crossbar.wire_energy),
        .manager = {keys.manager.lanes, Seconds(1 / keys.manager.frequency),
                    Joules(keys.manager.op_energy)},
        .pulse = {Seconds(keys.pulse.slot_time), Joules(keys.pulse.line_energy),
                  Joules(keys.pulse.energy)},
        .programming = {Seconds(keys.programming_row_time), Joules(keys.programming_cell_energy)}};
    const bool trains = task == Task::training;
    tile.footprint[Component::crossbar] = {rows * columns * SquareMetres(keys.crossbar.cell_area),
                                           Watts(keys.tile_leakage)};
    tile.footprint[Component::dac].area =
        (trains ? rows + columns : rows) * SquareMetres(keys.dac.area);
    tile.footprint[Component::adc].area = keys.adc.count * SquareMetres(adc_area(config, task));
    // One row of lanes for the noise manager, and one for the bound manager.
    tile.footprint[Component::management].area =
        2 * keys.manager.lanes * SquareMetres(keys.manager.lane_area);
    tile.footprint[Component::update].area =
        (trains ? rows + columns : 0) * SquareMetres(keys.pulse.line_area);
    return tile;
}

CoreSpec core_spec(const DigitalKeys& keys) {
    CoreSpec core{.lanes = keys.lanes,
                  .cycle = Seconds(1 / keys.frequency),
                  .cycles = keys.cycles,
                  .footprint = {keys.lanes * SquareMetres(keys.lane_area),
                                keys.lanes * Watts(keys.lane_leakage)}};
    for (const OpClass op_class : every<OpClass>()) {
        core.energy[op_class] = Joules(keys.energy[op_class]);
    }
    return core;
}

MemorySpec memory_spec(double bytes, const ChannelKeys& port, const PartKeys& per_mebibyte) {
    const double mebibytes = bytes / (1024.0 * 1024.0);
    return {static_cast<std::int64_t>(bytes),
            BytesPerSecond(port.bandwidth),
            Seconds(port.latency),
            Joules(port.byte_energy),
            {mebibytes * SquareMetres(per_mebibyte.area), mebibytes * Watts(per_mebibyte.leakage)}};
}

LinkSpec link_spec(const ChannelKeys& link, const PartKeys& part) {
    return {BytesPerSecond(link.bandwidth),
            Seconds(link.latency),
            Joules(link.byte_energy),
            {SquareMetres(part.area), Watts(part.leakage)}};
}

}  // namespace

std::int64_t charged_bits(double res, std::int64_t bits) {
    if (res <= 0.0) {
        return bits;
    }
    const double steps = res > 1.0 ? res : 1.0 / res;
    // The margin lets a resolution written with few digits, such as 0.00196, mean its bits.
    return static_cast<std::int64_t>(std::ceil(std::log2(steps * (1.0 - 1e-9) + 2.0 - 0.49)));
}

AnalogParameters analog_parameters(const Config& config, Task task) {
    AnalogParameters analog = config.analog;
    if (task == Task::inference) {
        analog.optimizer.kind = OptimizerKind::none;
    }
    return analog;
}

MachineSpec machine_spec(const Config& config, Task task) {
    const Hardware& keys = config.hardware;
    const std::int64_t matrices =
        task == Task::training ? traits_of(config.analog.optimizer.kind).digital_matrices : 0;
    const std::int64_t state_bytes =
        ceil_div(matrices * keys.tile_rows * keys.tile_columns * keys.state_bits, 8);
    ChannelKeys global = keys.global_buffer;
    global.bandwidth = keys.global_bandwidth.value_or(keys.local_buffer.bandwidth);
    MachineSpec spec{
        .tile = tile_spec(config, task),
        .core = core_spec(keys.digital),
        .local_buffer = memory_spec(keys.local_size, keys.local_buffer, keys.memory_per_mebibyte),
        .global_buffer = memory_spec(keys.global_size, global, keys.memory_per_mebibyte),
        .optimizer_memory = memory_spec(static_cast<double>(state_bytes), keys.optimizer_memory,
                                        keys.memory_per_mebibyte),
        .dram = memory_spec(keys.dram_size, keys.dram, {}),
        .dma = {Seconds(keys.dma_latency), {SquareMetres(keys.dma_area), Watts()}},
        .noc = link_spec(keys.noc, keys.router),
        .link = link_spec(keys.link, keys.link_interfaces),
        .tiles_per_cluster = keys.tiles_per_cluster,
        .word_bits = keys.digital.word_bits,
        .weight_bits = keys.weight_bits,
        .state_bits = keys.state_bits};
    spec.dram.footprint.leakage = Watts(keys.dram_power);
    return spec;
}

Config with_converters(Config config, std::optional<std::int64_t> dac_bits,
                       std::optional<std::int64_t> adc_bits) {
    for (ReadParameters* read : {&config.analog.forward, &config.analog.backward,
                                 &config.analog.optimizer.transfer_forward}) {
        if (dac_bits) {
            read->inp_bits = *dac_bits;
            read->inp_res = 1 / (std::exp2(*dac_bits) - 2);
        }
        read->out_res = adc_bits ? 1 / (std::exp2(*adc_bits) - 2) : read->out_res;
    }
    return config;
}

void check_task(const Config& config, Task task) {
    const auto refuse_if = [&](bool is_refused, const std::string& key, const std::string& why) {
        if (is_refused && task == Task::training) {
            throw InputError(config.origin_of(key), key + ": " + why);
        }
    };
    refuse_if(config.analog.optimizer.kind == OptimizerKind::none, "optimizer.kind",
              "training needs an optimizer, but it is none; set one, or use --task inference");
    refuse_if(config.analog.device.kind == DeviceKind::pcm, "device.kind",
              "pcm models inference only, and has no response to pulses");
    refuse_if(config.analog.weights.weight_slices > 1, "mapping.weight_slices",
              "training cannot slice weights, because pulses do not carry between slices");
    refuse_if(config.mapping.replication == Replication::automatic, "mapping.replication",
              "training cannot replicate layers, because the copies would drift apart");
}

}  // namespace crosstile
