# What the measured chips and macros share.
extends: 0.1/base.yaml
assumptions: >
  Only the costs of the arrays and converters follow the design's paper, and only their sum is calibrated. What feeds them
  lies outside it: generic parts that pay for each operation and byte, and have no area or leakage. Noise and converter ranges
  are aihwkit's defaults.

cluster: {tiles: 1}
tile: {leakage: 0}                  # a measured energy includes it
device: {kind: ideal}
optimizer: {kind: none}
forward: {bound_management: none}
manager: {part: integer, lane_area: 0}
digital: {part: integer, lane_area: 0, lane_leakage: 0}
buffer: {part: sram, local_size: 64 KiB, global_size: 0, area_per_mib: 0, leakage_per_mib: 0}
noc: {part: wide, router_area: 0, router_leakage: 0}
dma: {area: 0}
link: {area: 0, static_power: 0}
dram: {static_power: 0}             # the host's memory
# Inputs and weights spread evenly from zero to their largest. Functional mode measures this.
assume: {crossbar_load: 0.25}
