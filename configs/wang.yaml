# A measured SRAM macro with 8-bit inputs, weights and outputs on C-2C ladders (Wang, VLSI 2022). Each
# of its 64 by 16 multipliers picks one of eight stored weights; only the chosen ones are modelled. It is
# calibrated on one point, 32.0 TOPS/W and 6.9 ns at 0.7 V and 0.124 mm2, by one factor on all the
# library's energies, and one on its areas.
extends: macro.yaml

technology: {node: 22 nm, supply: 0.7 V}
chip: {tiles: 1}
tile: {rows: 64, columns: 16}
crossbar: {part: wang, wire_part: wang, devices_per_weight: 8}
dac: {part: wang, bits: 8}
adc: {part: wang, bits: 8, count: 16}

parts:
  adc:
    wang:
      based_on: sar
      source: &point calibrated on Wang, VLSI 2022, Fig. 22 and 23, from CiMLoop
      node: &node 22 nm
      supply: &supply 0.7 V
      fitted: {bits: [8, 8]}
      time: &cycle 6.9 ns
      energy: &energy {factor: 3.168}
      area: &area {factor: 4.087}
  dac:
    wang: {based_on: voltage, source: *point, node: *node, supply: *supply, pass_time: *cycle, energy: *energy, area: *area}
  cell:
    wang: {based_on: sram, source: *point, read_energy: *energy, area: *area}
  wire:
    wang: {based_on: gated, source: *point, energy: *energy}
