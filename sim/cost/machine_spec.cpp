#include "sim/cost/machine_spec.h"

#include <cmath>

#include "models/analog/optimizer_traits.h"
#include "sim/cost/read_costs.h"

namespace crosstile {
namespace {

/// Forward, backward and transfer reads, as far as this task makes them.
std::vector<PricedRead> reads_in_use(const Config& config, Task task) {
    const AnalogParameters& analog = config.analog;
    std::vector<PricedRead> reads{price_read(config, analog.forward, ReadDirection::forward)};
    if (task == Task::training) {
        reads.push_back(price_read(config, analog.backward, ReadDirection::backward));
        if (traits_of(analog.optimizer).has_fast_array) {
            reads.push_back(
                price_read(config, analog.optimizer.transfer_forward, ReadDirection::forward));
        }
    }
    return reads;
}

/// An ADC must resolve the finest of the reads that use it.
SquareMetres adc_area(const Config& config, Task task) {
    SquareMetres area;
    for (const PricedRead& read : reads_in_use(config, task)) {
        area = std::max(area, read.adc_area);
    }
    return area;
}

TileSpec tile_spec(const Config& config, Task task) {
    const AnalogParameters& analog = config.analog;
    const Hardware& keys = config.hardware;
    const std::int64_t rows = keys.tile_rows;
    const std::int64_t columns = keys.tile_columns;
    const std::int64_t arrays = analog.unit_cell.arrays();  // which share the periphery
    TileSpec tile{
        .rows = rows,
        .columns = columns,
        .adc_count = keys.adc.count,
        .forward = price_read(config, analog.forward, ReadDirection::forward).costs,
        .backward = price_read(config, analog.backward, ReadDirection::backward).costs,
        .transfer =
            price_read(config, analog.optimizer.transfer_forward, ReadDirection::forward).costs,
        .wire_energy = arrays * keys.crossbar.read_phases * Joules(keys.crossbar.wire_energy),
        .manager = {keys.manager.lanes, Seconds(1 / keys.manager.frequency),
                    Joules(keys.manager.op_energy)},
        .pulse = {Seconds(keys.pulse.slot_time), Joules(keys.pulse.line_energy),
                  Joules(keys.pulse.energy)},
        .programming = {Seconds(keys.programming_row_time),
                        arrays * Joules(keys.programming_cell_energy)},
        .holds_samples = keys.adc.holds_samples,
        .turn_vectors = keys.turn_vectors,
        .cell_leakage = arrays * rows * columns * Watts(keys.leakage.cell)};
    const bool trains = task == Task::training;
    tile.footprint[Component::crossbar] = {
        arrays * rows * columns * SquareMetres(keys.crossbar.cell_area),
        Watts(keys.tile_leakage) + tile.cell_leakage};
    tile.footprint[Component::dac].area =
        (trains ? rows + columns : rows) * SquareMetres(keys.dac.area);
    tile.footprint[Component::adc].area = keys.adc.count * adc_area(config, task);
    // One row of lanes for the noise manager, and one for the bound manager.
    tile.footprint[Component::management].area =
        2 * keys.manager.lanes * SquareMetres(keys.manager.lane_area) +
        SquareMetres(keys.tile_other_area);
    tile.footprint[Component::update].area =
        (trains ? rows + columns : 0) * SquareMetres(keys.pulse.line_area);
    const auto leak = [&](Component circuit, std::int64_t count,
                          const std::optional<double>& each) {
        Footprint& footprint = tile.footprint[circuit];
        footprint.leakage =
            each ? count * Watts(*each)
                 : footprint.area.value() * 1e6 * Watts(keys.leakage.per_square_millimetre);
    };
    leak(Component::dac, trains ? rows + columns : rows, keys.leakage.dac);
    leak(Component::adc, keys.adc.count, keys.leakage.adc);
    leak(Component::management, 2 * keys.manager.lanes, keys.leakage.manager_lane);
    leak(Component::update, trains ? rows + columns : 0, keys.leakage.pulse_line);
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

MemorySpec memory_spec(double bytes, const ChannelKeys& port, PartKeys per_mebibyte,
                       const DensityKeys& own = {}) {
    per_mebibyte = {own.area.value_or(per_mebibyte.area),
                    own.leakage.value_or(per_mebibyte.leakage)};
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

std::set<std::string> read_law_warnings(const Config& config, Task task) {
    std::set<std::string> warnings;
    if (has_digital_tiles(config.analog)) {
        return warnings;
    }
    for (PricedRead& read : reads_in_use(config, task)) {
        warnings.merge(read.warnings);
    }
    return warnings;
}

MachineSpec machine_spec(const Config& config, Task task) {
    const Hardware& keys = config.hardware;
    const std::int64_t state_bytes = optimizer_bytes_per_tile(config, task);
    ChannelKeys global = keys.global_buffer;
    global.bandwidth = keys.global_bandwidth.value_or(keys.local_buffer.bandwidth);
    MachineSpec spec{
        .tile = tile_spec(config, task),
        .core = core_spec(keys.digital),
        .local_buffer = memory_spec(keys.local_size, keys.local_buffer, keys.memory_per_mebibyte),
        .global_buffer =
            memory_spec(keys.global_size, global, keys.memory_per_mebibyte, keys.global_density),
        .optimizer_memory = memory_spec(static_cast<double>(state_bytes), keys.optimizer_memory,
                                        keys.memory_per_mebibyte, keys.optimizer_density),
        .dram = memory_spec(keys.dram_size, keys.dram, {}),
        .dma = {Seconds(keys.dma_latency), {SquareMetres(keys.dma_area), Watts()}},
        .noc = link_spec(keys.noc, keys.router),
        .link = link_spec(keys.link, keys.link_interfaces),
        .tiles_per_cluster = keys.tiles_per_cluster,
        .word_bits = keys.digital.word_bits,
        .weight_bits = keys.weight_bits,
        .state_bits = keys.state_bits,
        .power = {.gating = keys.power.gating,
                  .idle_threshold = Seconds(keys.power.idle_threshold),
                  .wake_time = Seconds(keys.power.wake_time),
                  .break_even_time = Seconds(keys.power.break_even_time),
                  .off_share = keys.power.off_share,
                  .retention_share = keys.power.retention_share,
                  .awake_bytes = keys.power.awake_size,
                  .clock_ratio = keys.power.clock_ratio}};
    spec.dram.footprint.leakage = Watts(keys.dram_power);
    const ChosenKinds& kinds = config.kinds;
    spec.local_buffer.model = kinds.local_buffer.settled();
    spec.global_buffer.model = kinds.global_buffer.settled();
    spec.optimizer_memory.model = kinds.optimizer_memory.settled();
    spec.dram.model = kinds.dram.settled();
    spec.noc.model = kinds.noc.settled();
    spec.link.model = kinds.link.settled();
    return spec;
}

}  // namespace crosstile
