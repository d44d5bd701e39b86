# ISAAC-CE (Shafiee, ISCA 2016, as corrected in October 2016): an analytical design, never built.
# Its tile is a cluster here, and a weight's eight 2-bit cells lie on eight arrays. Its encoding loses
# nothing, so reads are exact.
extends: 0.1/ideal.yaml
assumptions: >
  ISAAC's Table I gives its memories, digital units, routers and links one power each, at full use. That is
  charged as static power, so a run that leaves them idle is overcharged. Data from outside the chip costs no energy.

chip: {tiles: 16128}                # 168 tiles of 12 units of 8 arrays
cluster: {tiles: 96}
tile:
  rows: 128
  columns: 128
  leakage: 0.18375 mW               # Table I: an eighth of a unit's input and output registers
  other_area: 358.75 um2            # the same registers
mapping: {weight_slices: 8, slice_bits: 2}
programming: {weight_bits: 16}
crossbar: {part: isaac, wire_part: isaac, read_time: 100 ns}
dac: {part: one_bit, bits: 16, stream_bits: 1}
adc: {part: isaac, bits: 8, count: 1}
manager: {part: isaac, lanes: 1, frequency: 1.28 GHz}
digital:
  part: isaac
  lanes: 16                         # assumption: the words of one 256-bit access
  frequency: 1.2 GHz
buffer: {part: isaac, local_size: 64 KiB, global_size: 0, bandwidth: 38.4 GB/s}
noc: {part: isaac, bandwidth: 4 GB/s}
link: {part: hypertransport, bandwidth: 6.4 GB/s}
# There is no DRAM: this stands for whatever is behind the four links.
dram: {bandwidth: 25.6 GB/s, byte_energy: 0, static_power: 0}
dma: {area: 0}

parts:
  adc:
    isaac:
      source: &table ISAAC (Shafiee, ISCA 2016), Table I
      node: &node 32 nm
      fitted: {bits: [8, 8]}
      let:                          # other resolutions follow ZigZag-IMC's SAR
        share: (100 * bits + 0.001 * 4^bits) / 865.536
      energy: {law: 2000 / 1.28 * share + 0.977, unit: fJ}   # with its sample-and-hold
      time: {law: bits / 8 / 1.28, unit: ns}
      area: {law: 1200 * 2^(bits - 8) * 10^(0.0369 * (8 - bits)) + 5, unit: um2}
  cell:
    isaac: {source: *table, area: {law: 25 / 128^2, unit: um2}, read_energy: 0}
  wire:
    isaac:                          # an array draws 0.3 mW whatever the values
      {source: *table, energy: {law: 0.3 * 100 / 128^2, unit: pJ}}
  manager:
    isaac: {based_on: shift_add, source: *table, node: *node, lane_area: 15 um2}   # half a unit an array, over two managers
  digital:
    isaac:                          # sigmoid, shift-and-add, max-pool and output register, over 16 lanes
      {source: *table, node: *node, add_energy: 0, compare_energy: 0, multiply_energy: 0, mac_energy: 0, divide_energy: 0,
       special_energy: 0, lane_area: 256.25 um2, lane_leakage: 0.165625 mW}
  memory:
    isaac:                          # the eDRAM, and the bus
      source: *table
      node: *node
      fitted: {size_kib: [64, 64]}
      byte_energy: 0
      latency: {value: 2 ns, source: "PUMA simulator's constants (Ankit, ASPLOS 2019)"}
      area: {law: 0.083 * size_kib / 64 + 0.090, unit: mm2}
      leakage: {law: 20.7 * size_kib / 64 + 7, unit: mW}
  router:
    isaac:                          # four tiles share one
      {source: *table, node: *node, byte_energy: 0, area: 0.03775 mm2, leakage: 10.5 mW}
