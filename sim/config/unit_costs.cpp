#include "sim/config/unit_costs.h"

namespace crosstile {

UnitCosts unit_costs(const MachineSpec& spec, Phase phase) {
    const TileSpec& tile = spec.tile;
    const ReadCosts& read = phase == Phase::forward    ? tile.forward
                            : phase == Phase::backward ? tile.backward
                                                       : tile.transfer;
    const auto of_byte = [](const auto& channel) {
        return UnitCost{channel.byte_energy, transfer_time(1, channel.bandwidth)};
    };
    UnitCosts costs;
    costs[CostItem::cell_read] = {read.cell_energy, read.pass_time};
    costs[CostItem::wire].energy = tile.wire_energy;
    costs[CostItem::dac].energy = read.dac_energy;
    costs[CostItem::adc] = {read.adc_energy, read.adc_time};
    costs[CostItem::noise_manager] = {tile.manager.op_energy, tile.manager.cycle};
    costs[CostItem::bound_manager] = costs[CostItem::noise_manager];
    costs[CostItem::pulse_line] = {tile.pulse.line_energy, tile.pulse.slot_time};
    costs[CostItem::weight_pulse].energy = tile.pulse.pulse_energy;
    costs[CostItem::fast_pulse].energy = tile.pulse.pulse_energy;
    costs[CostItem::programming] = {tile.programming.cell_energy, tile.programming.row_time};
    for (const OpClass op_class : every<OpClass>()) {
        costs[item_of(op_class)] = {spec.core.energy[op_class],
                                    spec.core.cycles[op_class] * spec.core.cycle};
    }
    costs[CostItem::local_buffer] = of_byte(spec.local_buffer);
    costs[CostItem::global_buffer] = of_byte(spec.global_buffer);
    costs[CostItem::optimizer_memory] = of_byte(spec.optimizer_memory);
    costs[CostItem::noc] = of_byte(spec.noc);
    costs[CostItem::link] = of_byte(spec.link);
    costs[CostItem::dram] = of_byte(spec.dram);
    return costs;
}

Joules price_of(const ItemUses& uses, const UnitCosts& costs) {
    Joules energy;
    for (const CostItem item : every<CostItem>()) {
        energy += uses[item].events * costs[item].energy;
    }
    return energy;
}

}  // namespace crosstile
