# HERMES (Le Gallo, Nat. Electron. 2023): 64 measured PCM cores. Set crossbar.read_phases to 4 for
# its precise mode. It is calibrated on one point, a one-phase mat-vec: 133 ns, 0.86 µJ on all cores
# and 0.64 mm2 a core.
extends: macro.yaml
assumptions: >
  Only the costs of the arrays and converters follow HERMES. Its digital units and links are generic library parts:
  whole layers come out at about a third of the chip's energy, and up to 2.6 times too fast. All of its static energy
  is their assumed leakage. Noise and converter ranges are aihwkit's defaults.

technology: {node: 14 nm}
chip: {tiles: 64}
tile: {rows: 256, columns: 256}
device: {kind: pcm, drift_compensation: true}
mapping: {weight_scaling_omega: 1, weight_scaling_columnwise: true}
crossbar: {part: pcm, wire_part: gated, devices_per_weight: 4, read_phases: 1}
dac: {part: pulse_width, bits: 8, step_time: 1 ns}
adc: {part: hermes, bits: 8, count: 256, sample_and_hold: false}
# These are on the chip, so they take area and leak.
manager: {part: integer}
digital: {part: integer, word_bits: 8}
buffer: {part: sram}
noc: {part: wide}

parts:
  adc:
    hermes:                         # it takes all that the library's drivers and cells leave unexplained
      based_on: oscillator
      source: calibrated on HERMES's one-phase mat-vec (Le Gallo, Nat. Electron. 2023, Table I)
      node: 14 nm
      fitted: {bits: [8, 8]}
      energy: {factor: 11.8}
      time: 6 ns
      area: {factor: 2.807}
