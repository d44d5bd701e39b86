# A measured SRAM macro with 4-bit inputs, weights and outputs (Sinangil, JSSC 2021). Its 15 counted
# pulses are 5 bits here, where one is the sign. It is calibrated on one point, 5.84 pJ at 0.8 V and a
# mean output of 6, by one factor on all the library's energies, and one on its areas.
extends: macro.yaml

technology: {node: 7 nm, supply: 0.8 V}
chip: {tiles: 1}
tile: {rows: 64, columns: 16}
crossbar: {part: sinangil, wire_part: sinangil, devices_per_weight: 4}
dac: {part: sinangil, bits: 5, pass_time: 4.5 ns}
adc: {part: sinangil, bits: 4, count: 16, conversion_time: 1 ns, sample_and_hold: false}   # an access takes 5.5 ns

parts:
  adc:
    sinangil:
      based_on: flash
      source: &point calibrated on Sinangil, JSSC 2021, Fig. 13a and section IV, from CiMLoop
      energy: &energy {factor: 0.7854}
      area: &area {factor: 0.8226}
  dac:
    sinangil: {based_on: pulse_width, source: *point, energy: *energy, area: *area}
  cell:
    sinangil: {based_on: sram, source: *point, read_energy: *energy, area: *area}
  wire:
    sinangil: {based_on: gated, source: *point, energy: *energy}
