version: 1
memory:
  sram:
    about: One bank of SRAM.
    source: assumption
    node: 45 nm
    supply: 0.9 V
    fitted: {size_kib: [8, 1024]}
    byte_energy:
      law: table(size_kib, 8, 10, 32, 20, 1024, 100) / 8
      unit: pJ
      spread: 2
      source: Horowitz, ISSCC 2014, Fig. 1.1.9; the spread is assumed
    latency: {law: 0.5 + 0.1 * sqrt(size_kib), unit: ns}
    area:
      law: size_kib * 8192 * 160 * 0.045^2 / 0.7
      unit: um2
      spread: 1.5
      source: NeuroSim V2.1's cell of 160 F², with an assumed 30% of periphery
    leakage: {law: 10 * size_kib, unit: uW, spread: 10}
  sram_7nm:
    about: One bank of SRAM.
    based_on: sram
    node: 7 nm
    byte_energy:
      law: table(size_kib, 8, 7.5, 32, 8.5, 1024, 14) / 8
      unit: pJ
      spread: 2
      source: Jouppi, ISCA 2021, Table 2; the spread is assumed
    area:
      law: size_kib * 8192 * 600 * 0.007^2 / 0.7
      unit: um2
      spread: 1.5
      source: NeuroSim V2.1's cell of 600 F², with an assumed 30% of periphery
    latency: {law: (0.5 + 0.1 * sqrt(size_kib)) * 7 / 45, unit: ns, source: assumption}
    leakage: {law: 7 * size_kib, unit: uW, spread: 10, source: assumption}
  edram:
    about: Embedded DRAM with a port of 256 bits.
    source: PUMA simulator's constants (Ankit, ASPLOS 2019), at 64 and 128 KB
    node: 32 nm
    fitted: {size_kib: [64, 128]}
    byte_energy: {law: "table(size_kib, 64, 17.2, 128, 25.35) / 32", unit: pJ}
    latency: 2 ns
    area: {law: 0.051 + 0.035 * size_kib / 64, unit: mm2}
    leakage: {law: 0.15 + 0.31 * size_kib / 64, unit: mW}
  edram_banks:
    about: Banks of 128 KiB of `edram` in a square, with a port at the middle of one side.
    source: PUMA simulator's constants (Ankit, ASPLOS 2019), at 128 KB
    node: 32 nm
    let:
      square_mm: 0.121 * size_kib / 128
      way_mm: 0.75 * max(sqrt(square_mm) - sqrt(0.121), 0)
    byte_energy:
      law: 0.79 + 8 * 0.5 * 0.2 * 0.9^2 * way_mm
      unit: pJ
      source: PUMA simulator's bank, and NeuroSim V2.1's 0.2 fF for each µm of wire, with every second bit set
    latency: {law: 2 + 2 * way_mm, unit: ns, source: "assumption: PUMA simulator's bank, and 1 ns for each mm there and back"}
    area: {law: square_mm, unit: mm2}
    leakage: {law: 0.77 * size_kib / 128, unit: mW}

router:
  four_port:
    about: Four ports with flits of 32 bits. Area and leakage are in proportion to the bandwidth.
    source: PUMA simulator's constants (Ankit, ASPLOS 2019), with every port busy
    node: 32 nm
    fitted: {gb_per_s: [2, 8]}
    byte_energy: 1.008 pJ
    area: {law: 0.047 * gb_per_s / 4, unit: mm2}
    leakage: {law: 0.41 * gb_per_s / 4, unit: mW}
  eight_port:
    about: Eight ports with flits of 32 bits. Area and leakage are in proportion to the bandwidth.
    source: ISAAC (Shafiee, ISCA 2016), Table I, with every port busy
    node: 32 nm
    fitted: {gb_per_s: [2, 8]}
    byte_energy: 1.12 pJ
    area: {law: 0.151 * gb_per_s / 4.8, unit: mm2}
    leakage: {law: 1.04 * gb_per_s / 4, unit: mW, source: "PUMA simulator's constants (Ankit, ASPLOS 2019)"}
  wide:
    about: Links of 512 bits.
    source: assumption
    node: 12 nm
    supply: 0.8 V
    byte_energy: {value: 0.15 pJ, source: "FlooNoC (Fischer, TVLSI 2025)"}
    area: {law: 0.04 * gb_per_s / 80, unit: mm2, spread: 3}
    leakage: {law: 0.5 * gb_per_s / 80, unit: mW, spread: 10}
  mesh:
    about: '`wide`, whose area and leakage stop growing at 1 TB/s, so that a study can take the mesh''s delays away.'
    source: assumption
    based_on: wide
    node: 12 nm
    supply: 0.8 V
    area: {law: "0.04 * min(gb_per_s, 1000) / 80", unit: mm2, spread: 3, fitted: {gb_per_s: [0.001, 1000]}}
    leakage: {law: "0.5 * min(gb_per_s, 1000) / 80", unit: mW, spread: 10}

link:
  die_to_die:
    about: Between dies in one package.
    source: UCIe 1.0's targets of 0.25 to 0.5 pJ a bit
    byte_energy: {value: 4 pJ, range: [2 pJ, 4 pJ]}
  hypertransport:
    about: Four links between packages. They are always on, so a byte costs nothing more.
    source: ISAAC (Shafiee, ISCA 2016), Table I
    fitted: {gb_per_s: [6.4, 6.4]}
    byte_energy: 0
    area: 22.88 mm2
    static_power: 10.4 W

dram:
  hbm2:
    about: Stacked DRAM in the package.
    source: O'Connor, MICRO 2017
    byte_energy: {value: 31.2 pJ, range: [31.2 pJ, 31.76 pJ]}
  hbm2_stacks:
    about: '`hbm2` in stacks of 8 GiB, each with a static power.'
    based_on: hbm2
    static_power: {law: "12.5 * ceil(size_kib / 2^23)", unit: mW, source: "assumption: release 0.1's 100 mW for 64 GiB"}
  gddr5:
    about: Graphics DRAM.
    source: O'Connor, MICRO 2017, Fig. 1a
    byte_energy: 112 pJ
  lpddr4:
    about: Low-power DRAM.
    source: "assumption: the 8 pJ a bit of Accelergy's CACTI plug-in, which cites nothing"
    byte_energy: {value: 64 pJ, spread: 2}
  ddr:
    about: DRAM of 2014.
    source: Horowitz, ISSCC 2014, Fig. 1.1.9, the middle of 1.3 to 2.6 nJ for 64 bits
    byte_energy: {value: 244 pJ, range: [162.5 pJ, 325 pJ]}
