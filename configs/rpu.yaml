# The resistive processing unit (Gokmen and Vlasov, Front. Neurosci. 2016): a projection, never
# built.
extends: 0.1/analog_sgd.yaml
assumptions: Every figure of the RPU's tile is recalled, not confirmed. Its cores, buffers and mesh are generic.

chip: {tiles: 50}
cluster: {tiles: 1}
tile:
  rows: 4096
  columns: 4096
  leakage: 0.7 W                    # integrators and pulse generators
crossbar: {part: rpu, wire_part: rpu, read_time: 80 ns}
dac: {part: rpu}
adc: {part: rpu, bits: 9, count: 64}
manager: {lanes: 4096, lane_area: 0}            # assumption: they keep up, and lie under the array
pulse: {line_energy: 0, line_area: 0}           # within tile.leakage, and under the array
device: {kind: constant_step}
update: {desired_bl: 10, update_bl_management: false, update_management: false}
forward: {noise_management: none, bound_management: none}
backward: {noise_management: none}

parts:
  adc:
    rpu:                            # 1 W for 4096 columns in 80 ns; its 1.64 mm2 lie under the array
      source: &paper Gokmen and Vlasov, Front. Neurosci. 2016, recalled
      scaling: none
      fitted: {bits: [9, 9]}
      energy: {law: 80 / 4096, unit: nJ}
      time: 1.25 ns
      area: 0
  dac:
    rpu: {source: *paper, scaling: none, energy: 0, area: 0}
  cell:
    rpu:
      source: *paper
      area: 0.16 um2
      read_energy: 0
      pulse_energy: {law: 1 / 24, unit: fJ}     # 1 V across 24 MΩ for 1 ns
      pulse_time: 2 ns                          # two passes of 1 ns, one for each sign
  wire:
    rpu:                            # a pair of arrays draws 0.28 W at the paper's activity
      {source: *paper, energy: {law: 0.28 * 80 / 4096^2, unit: nJ}}
