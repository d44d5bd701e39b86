# What the measured chips and macros share.
extends: base.yaml
assumptions: >
  Only the costs of the arrays and converters follow the design's paper. Its managers, cores, buffers and mesh are
  generic library parts, and its noise and converter ranges are aihwkit's defaults.

cluster: {tiles: 1}
tile: {leakage: 0}                  # a measured energy includes it
device: {kind: ideal}
optimizer: {kind: none}
forward: {bound_management: none}
manager: {part: integer}
digital: {part: integer}
buffer: {part: sram, local_size: 64 KiB, global_size: 0}
noc: {part: wide}
link: {area: 0, static_power: 0}
dram: {static_power: 0}             # the host's memory
# Inputs and weights spread evenly from zero to their largest. Functional mode measures this.
assume: {crossbar_load: 0.25}
