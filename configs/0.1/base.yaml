# The generic machine of release 0.1, for results that must match that release's, and as the base of
# the published designs. Its figures are used as published, at their several nodes, and nothing is
# gated. Each names its source or says that it is an assumption.
version: 1

simulation:
  burst_share: 0.0625
system:
  chips: 1
chip:
  tiles: auto
cluster:
  tiles: 4
tile:
  rows: 512
  columns: 512
  turn_vectors: 0
  leakage: 1 mW                     # assumption
crossbar:
  read_voltage: 200 mV              # assumption
  conductance: 1 uS                 # assumption
  off_conductance: 0.1              # assumption
  read_time: 40 ns                  # Rasch, Nat. Commun. 2024, Table 1
  wire_energy: 8 aJ                 # assumption
  cell_area: 0.16 um2               # assumption
dac:
  bits: 7
  encoding: amplitude
  step_time: 1 ns                   # HERMES (Le Gallo, Nat. Electron. 2023), 14 nm
  energy_per_bit: 40.5 fJ           # ZigZag-IMC's law (Sun, ICCAD 2023), 28 nm at 0.9 V
  area: 50 um2                      # assumption
adc:
  bits: 9
  count: 128
  energy_per_bit: 81 fJ             # ZigZag-IMC's law (Sun, ICCAD 2023), 28 nm at 0.9 V
  energy_per_level_squared: 0.81 aJ # ZigZag-IMC's law (Sun, ICCAD 2023), 28 nm at 0.9 V
  time_per_bit: 640 ps              # ZigZag-IMC's law (Sun, ICCAD 2023), 28 nm at 0.9 V
  time_per_bit_and_row: 6.53 ps     # ZigZag-IMC's law (Sun, ICCAD 2023), 28 nm at 0.9 V
manager:
  lanes: 64
  frequency: 1 GHz                  # assumption
  op_energy: 100 fJ                 # assumption
  lane_area: 400 um2                # assumption
pulse:
  slot_time: 5 ns                   # Rasch, Nat. Commun. 2024, Table 1
  line_energy: 20 fJ                # assumption
  energy: 100 fJ                    # assumption
  line_area: 30 um2                 # assumption
programming:
  row_time: 86 ns                   # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, 11 us for 128 rows of ReRAM
  cell_energy: 1.3 pJ               # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, ReRAM
endurance:
  pulses: 1e9                       # assumption
digital:
  lanes: 256
  frequency: 1 GHz                  # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  word_bits: 16
  add_cycles: 1                     # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  add_energy: 270 fJ                # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  compare_cycles: 1                 # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  compare_energy: 270 fJ            # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  multiply_cycles: 1                # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  multiply_energy: 570 fJ           # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  mac_cycles: 1                     # the sum of PUMA's multiply and add
  mac_energy: 840 fJ                # the sum of PUMA's multiply and add
  divide_cycles: 1                  # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  divide_energy: 1.08 pJ            # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  special_cycles: 4                 # assumption
  special_energy: 2 pJ              # assumption
  lane_area: 4030 um2               # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
  lane_leakage: 190 uW              # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
buffer:
  local_size: 1 MiB
  global_size: 32 MiB
  bandwidth: 128 GB/s               # assumption
  latency: 2 ns                     # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, 128 KB eDRAM
  global_latency: 10 ns             # assumption
  byte_energy: 790 fJ               # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, 128 KB eDRAM
  global_byte_energy: 3 pJ          # assumption
  area_per_mib: 0.968 mm2           # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, 128 KB eDRAM
  leakage_per_mib: 6.16 mW          # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, 128 KB eDRAM
optimizer_memory:
  bandwidth: 128 GB/s               # assumption
  latency: 2 ns                     # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, 128 KB eDRAM
  byte_energy: 790 fJ               # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm, 128 KB eDRAM
dram:
  size: 64 GiB
  bandwidth: 64 GB/s                # assumption
  latency: 50 ns                    # assumption
  byte_energy: 31.2 pJ              # HBM2 at 3.9 pJ a bit (O'Connor, MICRO 2017)
  static_power: 100 mW              # assumption
dma:
  latency: 10 ns                    # assumption
  area: 0.05 mm2                    # assumption
noc:
  bandwidth: 64 GB/s                # assumption
  latency: 2 ns                     # assumption
  byte_energy: 1.12 pJ              # ISAAC (Shafiee, ISCA 2016), Table I, 32 nm, with every port busy
  router_area: 0.151 mm2            # ISAAC (Shafiee, ISCA 2016), Table I, 32 nm
  router_leakage: 410 uW            # PUMA simulator's constants (Ankit, ASPLOS 2019), 32 nm
link:
  area: 2 mm2                       # assumption
  static_power: 20 mW               # assumption
  bandwidth: 6.4 GB/s               # ISAAC (Shafiee, ISCA 2016), Table I, 32 nm
  latency: 20 ns                    # assumption
  byte_energy: 4 pJ                 # UCIe 1.0's target of 0.5 pJ a bit
