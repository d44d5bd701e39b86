# PUMA (Ankit, ASPLOS 2019): a simulated design, never built. Its tile is a cluster here, and a
# weight's eight 2-bit cells lie on eight arrays. Reads are exact.
extends: isaac.yaml
assumptions: >
  The figures of PUMA's Table 3 are recalled, not confirmed, though they add up to the chip's published totals. They
  give the cores, memories and mesh one power each, at full use. That is charged as static power, so a run that leaves
  them idle is overcharged. Data from outside the chip costs no energy.

chip: {tiles: 17664}                # 138 tiles of 8 cores of 2 matrix units of 8 arrays
cluster: {tiles: 128}
tile:
  leakage: 0
  other_area: 242.3 um2             # the rest of an eighth of Table 3's 0.012 mm2
crossbar: {read_time: 128 ns}       # the simulator's time for 128 rows
dac: {part: puma}
adc: {part: puma}
manager: {frequency: 1 GHz}
digital: {part: puma, lanes: 32, frequency: 1 GHz}   # the simulator's 4 lanes a core
buffer: {part: puma, bandwidth: 32 GB/s}
noc: {part: puma}
crossbar.wire_part: puma

parts:
  adc:
    puma:                           # 2 mW, as in ISAAC, but at 1 GS/s
      based_on: isaac
      source: &simulator PUMA simulator's constants (Ankit, ASPLOS 2019)
      energy: {factor: 1.28}
      time: {factor: 1.28}
  dac:
    puma:                           # a matrix unit's eight arrays share their drivers
      {based_on: one_bit, source: *simulator, energy: {factor: 0.125}, area: {factor: 0.125}}
  wire:
    puma: {based_on: isaac, source: *simulator, energy: {factor: 1.28}}
  digital:
    puma:                           # a core without its matrix units, over its 4 lanes
      {based_on: isaac, source: &table "PUMA (Ankit, ASPLOS 2019), Table 3, recalled", node: 32 nm,
       lane_area: 3000 um2, lane_leakage: 1.0475 mW}
  memory:
    puma:                           # a tile without its cores
      based_on: isaac
      source: *table
      node: 32 nm
      area: {law: 0.086 * size_kib / 64 + 0.105, unit: mm2}
      leakage: {law: 34.84 * size_kib / 64, unit: mW}
  router:
    puma:                           # the mesh, over the 12 by 12 routers here
      {based_on: isaac, source: *table, node: 32 nm, area: {law: 1.622 / 144, unit: mm2}, leakage: {law: 570.63 / 144, unit: mW}}
