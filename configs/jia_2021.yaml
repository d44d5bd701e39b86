# A measured chip of 16 SRAM cores that sum charge (Jia, ISSCC 2021 and JSSC 2022), at 4 bits. Only its
# peak figures at 8 bits are calibrated: 3 TOPS and 30 TOPS/W. A cell holds one bit, so a column here, with its ADC,
# stands for four of a core's 256. For 8 bits, set dac.bits to 8 and give the workload twice its outputs.
extends: macro.yaml
assumptions: >
  Only the arrays' size, peak rate and peak energy follow the paper. The cores, buffers and mesh are generic parts
  at an assumed 200 MHz. Rewriting the arrays is charged; the energy of the memory outside the chip is not. Areas are not calibrated.

technology: {node: 16 nm, supply: 0.8 V}
chip: {tiles: 16}
tile: {rows: 1152, columns: 64}
mapping: {placement: local, spread: true, replication: auto}
crossbar: {part: jia_2021, wire_part: jia_2021}
dac: {part: jia_2021, bits: 4, stream_bits: 1}
adc: {part: jia_2021, bits: 8, count: 64}
forward: {noise_management: none}
manager: {lanes: 64, frequency: 200 MHz, op_energy: 0}   # a peak at 8 bits includes adding up the bits
programming:
  weight_bits: 4
  row_time: 5 ns                    # assumption: a row in each cycle
  cell_energy: 25.6 fJ              # assumption: four bits of the library's `sram` cell at 0.8 V
endurance: {pulses: 1e16}           # assumption: as the library's `sram` cell
digital: {lanes: 64, frequency: 200 MHz, word_bits: 8}   # assumption: a lane for each column
buffer: {bandwidth: 25.6 GB/s}      # assumption: the generic 1024 bits, at that clock
noc: {bandwidth: 12.8 GB/s}         # assumption: the generic 512 bits, at that clock
dram: {byte_energy: 0}              # not on the chip's supply

# 30 TOPS/W is 1.2 pJ for each of the 256 columns in a pass. It is split between the array and the ADC
# as in the same group's earlier macro, jia.yaml: 9.7 to 1.79.
parts:
  adc:
    jia_2021:
      source: &peak Jia, JSSC 2022, the abstract's peak figures
      scaling: none
      energy: {law: 1.2 * 1.79 / 11.49 * 4, unit: pJ}
      time: {value: 10 ns, source: "assumption: within the pass"}
      area: 0
  dac:
    jia_2021:
      source: *peak
      encoding: bit_stream
      scaling: none
      energy: 0                     # within the array's
      pass_time: {law: 16 * 1152 * 32 * 2 / 8 / 3000, unit: ns}   # 3 TOPS
      area: 0
  cell:
    jia_2021: {source: *peak, scaling: none, area: 0, read_energy: 0, off_conductance: 0}
  wire:
    jia_2021:
      {source: *peak, scaling: none, energy: {law: 1.2 * 9.7 / 11.49 * 4 / 1152, unit: pJ}}
