#include "models/compat/tile_parts.h"

#include "models/base/arithmetic.h"

namespace crosstile {
namespace {

Ticks occupy(Server& server, Ticks arrival, Ticks duration, TileUsage& usage) {
    const Service service = server.serve(arrival, duration);
    usage.start = std::min(usage.start, service.start);
    return service.end;
}

/// Sweeps over the inputs: one to apply the scale, and those that find it.
std::int64_t input_sweeps(NoiseManagement kind) {
    switch (kind) {
        case NoiseManagement::none:
            return 0;
        case NoiseManagement::constant:
            return 1;
        case NoiseManagement::abs_max_np_sum:
            return 3;
        default:
            return 2;
    }
}

}  // namespace

Manager::Manager(const sc_core::sc_module_name& name, const ManagerSpec& spec, CostItem item)
    : sc_module(name), spec_(spec), item_(item) {}

Ticks Manager::work(Ticks arrival, Count what, std::int64_t ops, TileUsage& usage,
                    std::int64_t measured_cycles) {
    if (ops == 0) {
        return arrival;
    }
    usage.counts[what] += ops;
    usage.energy[Component::management] += ops * spec_.op_energy;
    const std::int64_t cycles = measured_cycles > 0 ? measured_cycles : ceil_div(ops, spec_.lanes);
    usage.items[item_].add(ops, cycles);
    return occupy(lanes_, arrival, timebase_.ticks(cycles * spec_.cycle), usage);
}

Ticks NoiseManager::scale_inputs(Ticks arrival, NoiseManagement kind, std::int64_t inputs,
                                 TileUsage& usage) {
    return work(arrival, Count::noise_management_ops, input_sweeps(kind) * inputs, usage);
}

Ticks NoiseManager::scale_update(Ticks arrival, std::int64_t lines, TileUsage& usage) {
    return work(arrival, Count::optimizer_ops, lines, usage);
}

Ticks BoundManager::check(Ticks arrival, std::int64_t outputs, TileUsage& usage,
                          std::int64_t measured_cycles) {
    return work(arrival, Count::bound_management_ops, outputs, usage, measured_cycles);
}

Ticks BoundManager::rescale_for_retry(Ticks arrival, std::int64_t inputs, TileUsage& usage) {
    return work(arrival, Count::bound_management_ops, inputs, usage);
}

Ticks BoundManager::shift_and_add(Ticks arrival, std::int64_t outputs, TileUsage& usage) {
    return work(arrival, Count::digital_ops, outputs, usage);
}

Ticks BoundManager::scale_outputs(Ticks arrival, std::int64_t outputs, TileUsage& usage) {
    return work(arrival, Count::noise_management_ops, outputs, usage);
}

void DacBank::drive(const ReadCosts& costs, std::int64_t inputs, TileUsage& usage) {
    usage.counts[Count::dac_conversions] += inputs;
    usage.energy[Component::dac] += inputs * costs.dac_energy;
    usage.items[CostItem::dac].add(inputs);
}

Crossbar::Crossbar(const sc_core::sc_module_name& name, const TileSpec& spec)
    : sc_module(name),
      rows_(spec.rows),
      columns_(spec.columns),
      wire_energy_(spec.wire_energy),
      holds_samples_(spec.holds_samples) {}

Ticks Crossbar::integrate(Ticks arrival, const ReadCosts& costs, std::int64_t inputs,
                          bool transposed, Ticks adcs_free, TileUsage& usage) {
    const std::int64_t length = transposed ? rows_ : columns_;
    usage.energy[Component::crossbar] += inputs * (length * wire_energy_);
    usage.items[CostItem::wire].add(inputs * length);
    usage.items[CostItem::cell_read].rounds += 1;
    occupy(array_, arrival, timebase_.ticks(costs.pass_time), usage);
    array_.hold_until(adcs_free);
    return array_.free_at();
}

void Crossbar::hold_for_conversion(Ticks converted) {
    if (!holds_samples_) {
        array_.hold_until(converted);
    }
}

AdcBank::AdcBank(const sc_core::sc_module_name& name, std::int64_t count)
    : sc_module(name), count_(count) {}

Ticks AdcBank::convert(Ticks arrival, const ReadCosts& costs, std::int64_t outputs,
                       TileUsage& usage) {
    usage.counts[Count::adc_conversions] += outputs;
    usage.energy[Component::adc] += outputs * costs.adc_energy;
    const std::int64_t rounds = ceil_div(outputs, count_);
    usage.items[CostItem::adc].add(outputs, rounds);
    return occupy(converters_, arrival, timebase_.ticks(rounds * costs.adc_time), usage);
}

PulseGenerators::PulseGenerators(const sc_core::sc_module_name& name, const TileSpec& spec,
                                 CostItem pulses)
    : sc_module(name), spec_(spec.pulse), programming_(spec.programming), pulses_(pulses) {}

Ticks PulseGenerators::program(Ticks arrival, const BlockShape& shape, TileUsage& usage) {
    usage.energy[Component::programming] += shape.cells() * programming_.cell_energy;
    usage.items[CostItem::programming].add(shape.cells(), shape.used_rows());
    return occupy(generators_, arrival, timebase_.ticks(shape.used_rows() * programming_.row_time),
                  usage);
}

Ticks PulseGenerators::fire(Ticks arrival, const PulseActivity& train, std::int64_t lines,
                            TileUsage& usage) {
    usage.counts[Count::pulses] += train.pulses;
    usage.energy[Component::update] +=
        train.slots * (lines * spec_.line_energy) + train.pulses * spec_.pulse_energy;
    usage.items[CostItem::pulse_line].add(train.slots * lines, train.slots);
    usage.items[pulses_].add(train.pulses);
    return occupy(generators_, arrival, timebase_.ticks(train.slots * spec_.slot_time), usage);
}

}  // namespace crosstile
