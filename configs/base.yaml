# The default chip: a generic design from library parts at one node, not a published chip.
# docs/default-chip.md says how it was sized, and docs/parts.md gives each part's source. Every other
# cost figure names its source or says that it is an assumption. docs/config-keys.md has every key.
version: 1

technology:
  node: 28 nm
power:
  gating: power
  idle_threshold: 1 us
  wake_time: 10 ns                  # assumption
  break_even_time: 100 ns           # Tschanz, ISSCC 2003: sleep pays after 100 cycles, taken at 1 GHz
  off_share: 0.05                   # Tschanz, ISSCC 2003, a sleep transistor at 100 nm
  retention_share: 0.16             # assumption: that of drowsy SRAM (Flautner, ISCA 2002), as recalled
  awake_size: 512 KiB               # assumption: four banks
assume:
  by_layer_kind: true
mapping:
  placement: local
  spread: true
system:
  chips: 1
chip:
  tiles: auto
cluster:
  tiles: 4
tile:
  rows: 512
  columns: 512
  turn_vectors: 32
  control_part: nonvolatile
  leakage: 0                        # each component has its own
  leakage_per_mm2: 2 mW             # assumption: release 0.1's 1 mW for an array with 128 ADCs, by area
crossbar:
  part: auto                        # the device's own cell
  wire_part: word_line
  read_time: 40 ns                  # Rasch, Nat. Commun. 2024, Table 1
dac:
  part: row_driver
  bits: 7
  encoding: amplitude
  step_time: 1 ns                   # HERMES (Le Gallo, Nat. Electron. 2023), 14 nm
adc:
  part: clamped_sar
  bits: 9
  count: 320
manager:
  part: integer
  lanes: 64
  frequency: 1 GHz                  # assumption
pulse:
  line_energy: 20 fJ                # assumption
  line_area: 30 um2                 # assumption
systolic:
  part: integer
digital_imc:
  part: adder_tree
digital:
  part: vector_unit
  lanes: 32
  frequency: 1 GHz                  # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  word_bits: 16
  special_cycles: 4                 # assumption
buffer:
  part: edram_banks
  local_size: 1 MiB
  global_part: edram_banks
  global_size: 32 MiB
  bandwidth: 128 GB/s               # assumption
optimizer_memory:
  part: edram_banks
  bandwidth: 128 GB/s               # assumption
dram:
  part: hbm2_stacks
  size: 64 GiB
  bandwidth: 64 GB/s                # assumption
  latency: 50 ns                    # assumption
dma:
  latency: 10 ns                    # assumption
  area: 0.05 mm2                    # assumption
noc:
  part: mesh
  bandwidth: 64 GB/s                # 512 bits at 1 GHz
  latency: 2 ns                     # assumption
link:
  part: die_to_die
  area: 2 mm2                       # assumption
  static_power: 20 mW               # assumption
  bandwidth: 6.4 GB/s               # ISAAC (Shafiee, ISCA 2016), Table I, 32 nm
  latency: 20 ns                    # assumption
