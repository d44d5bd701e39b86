# The laws of a config that names no part. There, the keys of the same names take the place of the
# terms under `let`, and nothing is scaled or has a range. The program holds a copy of this file.
version: 1
adc:
  built_in:
    about: The laws of a config that names no ADC, with the defaults of their keys.
    source: ZigZag-IMC's law (Sun, ICCAD 2023)
    validation: unfitted
    node: 28 nm
    supply: 0.9 V
    fitted: {bits: [3, 10]}         # its authors checked 3 to 6; up to 10 it stays within the scatter of measured converters
    let:
      energy_per_bit: 100 * supply^2
      energy_per_level_squared: 0.001 * supply^2
      time_per_bit: 0.640
      time_per_bit_and_row: 0.00653
    energy: {law: energy_per_bit * bits + energy_per_level_squared * 4^bits, unit: fJ, spread: 3.3}
    time: {law: bits * (time_per_bit + time_per_bit_and_row * cells), unit: ns}
    area: {law: 2^bits * 10^(1.206 - 0.0369 * bits), unit: um2, spread: 3.3}
dac:
  built_in:
    about: The law of a config that names no DAC, with the defaults of its keys.
    validation: unfitted
    node: 28 nm
    supply: 0.9 V
    let:
      energy_per_bit: 50 * supply^2
    energy: {law: energy_per_bit * bits, unit: fJ, source: "ZigZag-IMC's law (Sun, ICCAD 2023)"}
    area: {value: 50 um2, source: assumption}
cell:
  built_in:
    about: The law of a config that names no cell, and of a cell without a `read_energy`.
    validation: unfitted
    read_energy: {law: read_voltage^2 * conductance_us * pass_ns, unit: fJ, source: "Joule heating, V² × G × time"}
    area: {value: 0.16 um2, source: assumption}
