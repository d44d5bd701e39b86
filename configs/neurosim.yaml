# The machine that NeuroSim V2.1's default parameters describe, built from library parts. Like it,
# this computes weight gradients apart from the arrays and writes them once a batch.
extends: 0.1/mixed_precision.yaml

technology: {node: 32 nm}
tile: {rows: 128, columns: 128, leakage: 0}
cluster: {tiles: 16}                # its processing element
crossbar: {part: fefet, wire_part: gated, devices_per_weight: 1, read_time: 10 ns}
dac: {part: voltage, bits: 8, encoding: bit_stream, stream_bits: 1}
adc: {part: flash, bits: 6, count: 16}
forward: {noise_management: none, bound_management: none}
backward: {noise_management: none}
manager: {part: shift_add, lanes: 16}
digital: {part: integer, word_bits: 8}
buffer: {part: sram, local_size: 128 KiB, global_part: sram, global_size: 1 MiB}
optimizer_memory: {part: sram}
noc: {part: wide}
dram: {part: hbm2, static_power: 0}
link: {area: 0, static_power: 0}
# A quarter of the input bits are ones, and its conductances are spread evenly.
assume: {crossbar_load: 0.125, backward_crossbar_load: 0.125}
