# A digital baseline: SRAM macros with adder trees and 8-bit operands, on the default chip's node and
# fabric. Layers take turns on the macros. It also takes --task training. docs/digital.md explains it.
extends: base.yaml

chip: {tiles: 32}
cluster: {tiles: 2}
tile: {kind: digital_imc, rows: 256, columns: 256}
digital_imc:
  weight_bits: 8
  input_bits: 8
  bits_per_cycle: 1
  frequency: 300 MHz                # assumption: the measured macros at 22 and 28 nm take 2.5 to 10 ns
optimizer: {kind: none, learning_rate: 0.1}
