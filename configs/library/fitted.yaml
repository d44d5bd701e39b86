# `scripts/validate --fit` writes this file; docs/macros.md explains the fit. The measurements are
# those of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022; MIT licence).
version: 1
validation:
  fitted: {about: 'The analog parts of the fit, on laboratories that were left out of it.', source: 'our errors on macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)', energy_low: 0.193, energy_high: 3.42, area_low: 0.143, area_high: 4.73}
  fitted_digital: {about: 'The digital macros'' parts, on laboratories that were left out of their fit.', source: 'our errors on macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)', energy_low: 0.111, energy_high: 2.9, area_low: 0.179, area_high: 12.0}
  unfitted: {about: 'Measured with `sar`, `voltage`, `gated` and `sram`, `reram` or `pcm`, and assumed for the other parts that were not fitted.', source: 'our errors on macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)', energy_low: 0.0536, energy_high: 6.38, area_low: 0.547, area_high: 8.9}
adc:
  column_sar:
    about: A successive-approximation converter on a long sum of charge, with a bias current.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
      bits: [2, 10]
    based_on: built_in
    let: {sar_ff: 117.0, bias_ua: 0.567, sar_um2: 1080.0, doublings: 0.62}
    energy: {law: sar_ff * (bits + 4^bits / 1e5) * supply^2 * (node / 28)^0.46 + bias_ua * supply * 1e9 / rate, unit: fJ}
    area: {law: sar_um2 * 2^(doublings * (bits - 8)) * node / 28, unit: um2}
  clamped_sar:
    about: '`column_sar` behind an amplifier that holds a resistive column during the pass.'
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
      bits: [2, 10]
    based_on: built_in
    let: {sar_ff: 117.0, bias_ua: 0.567, clamp_ua: 25.7, sar_um2: 1080.0, doublings: 0.62}
    energy: {law: sar_ff * (bits + 4^bits / 1e5) * supply^2 * (node / 28)^0.46 + bias_ua * supply * 1e9 / rate + clamp_ua * supply * pass_ns, unit: fJ}
    area: {law: sar_um2 * 2^(doublings * (bits - 8)) * node / 28, unit: um2}
  sense_amplifier:
    about: One decision for each bit, on a sum of at most 32 cells, whose levels are far apart.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
      bits: [2, 10]
    based_on: built_in
    let: {sense_ff: 11.0, bias_ua: 0.567, sense_um2: 156.0}
    energy: {law: sense_ff * bits * supply^2 * (node / 28)^0.46 + bias_ua * supply * 1e9 / rate, unit: fJ}
    area: {law: sense_um2 * bits * node / 28, unit: um2}
  clamped_sense_amplifier:
    about: '`sense_amplifier` on a resistive column.'
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
      bits: [2, 10]
    based_on: built_in
    let: {sense_ff: 11.0, bias_ua: 0.567, clamp_ua: 25.7, sense_um2: 156.0}
    energy: {law: sense_ff * bits * supply^2 * (node / 28)^0.46 + bias_ua * supply * 1e9 / rate + clamp_ua * supply * pass_ns, unit: fJ}
    area: {law: sense_um2 * bits * node / 28, unit: um2}
  time_to_digital:
    about: It measures the delay of a chain of `time_domain` cells.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
      bits: [2, 10]
    based_on: built_in
    let: {time_share: 0.284, sar_ff: 117.0, bias_ua: 0.567, sar_um2: 1080.0, doublings: 0.62}
    energy: {law: time_share * sar_ff * (bits + 4^bits / 1e5) * supply^2 * (node / 28)^0.46 + bias_ua * supply * 1e9 / rate, unit: fJ}
    area: {law: sar_um2 * 2^(doublings * (bits - 8)) * node / 28, unit: um2}
  adder_tree:
    about: The costs of a digital macro's adders and accumulator; `bits` is a weight's width. It needs `adc.conversion_time`.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted_digital
    node: 28 nm
    fitted:
      node: [4.0, 65.0]
      supply: [0.5, 1.0]
      bits: [4, 12]
    let: {adder_ff: 2.51, accumulator_ff: 97.6, adder_um2: 6.22}
    energy: {law: (adder_ff * cells * bits * input_bits + accumulator_ff) * supply^2 * (node / 28)^0.57, unit: fJ}
    area: {law: adder_um2 * cells * bits * input_bits * (node / 28)^1.5, unit: um2}
dac:
  row_driver:
    about: A row's input register and driver, of one bit or several.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
      bits: [1, 8]
    let: {driver_ff: 8.13, driver_um2: 16.4}
    energy: {law: driver_ff * bits * supply^2 * (node / 28)^0.46, unit: fJ}
    area: {law: driver_um2 * bits * node / 28, unit: um2}
  digital_input:
    about: A digital macro's inputs, whose costs are within `adder_tree`.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted_digital
    node: 28 nm
    fitted:
      node: [4.0, 65.0]
      supply: [0.5, 1.0]
      bits: [1, 8]
    energy: {law: '0', unit: fJ}
    area: {law: '0', unit: um2}
cell:
  charge_sram:
    about: SRAM or eDRAM bits that share the charge of their capacitors.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    based_on: sram
    let: {cell_ff: 5.76, sram_um2: 1.03, shrink: 1.55}
    read_energy: {law: cell_ff * devices * sqrt(input_bits) * supply^2 * (node / 28)^0.57, unit: fJ}
    area: {law: sram_um2 * devices * (node / 28)^shrink, unit: um2}
  discharge_sram:
    about: SRAM or eDRAM bits that draw charge from their bit line, and a current all the while.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    based_on: sram
    let: {cell_ff: 5.76, cell_ua: 0.0116, sram_um2: 1.03, shrink: 1.55}
    read_energy: {law: cell_ff * devices * sqrt(input_bits) * supply^2 * (node / 28)^0.57 + cell_ua * devices * supply * pass_ns, unit: fJ}
    area: {law: sram_um2 * devices * (node / 28)^shrink, unit: um2}
  current_sram:
    about: SRAM bits whose currents are summed.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    based_on: sram
    let: {current_gain: 8.75, cell_ff: 5.76, cell_ua: 0.0116, sram_um2: 1.03, shrink: 1.55}
    read_energy: {law: current_gain * cell_ff * devices * sqrt(input_bits) * supply^2 * (node / 28)^0.57 + cell_ua * devices * supply * pass_ns, unit: fJ}
    area: {law: sram_um2 * devices * (node / 28)^shrink, unit: um2}
  time_domain:
    about: SRAM bits that each delay an edge.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    based_on: sram
    let: {delay_share: 0.445, cell_ff: 5.76, sram_um2: 1.03, shrink: 1.55}
    read_energy: {law: delay_share * cell_ff * devices * sqrt(input_bits) * supply^2 * (node / 28)^0.57, unit: fJ}
    area: {law: sram_um2 * devices * (node / 28)^shrink, unit: um2}
  fitted_reram:
    about: '`reram` with the reads and the area of measured macros.'
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    based_on: reram
    let: {conduction: 2.31, access_ff: 11.4, device_um2: 0.401, shrink: 1.55}
    read_energy: {law: conduction * read_voltage^2 * conductance_us * pass_ns + access_ff * supply^2 * (node / 28)^0.57, unit: fJ}
    area: {law: device_um2 * devices * (node / 28)^shrink, unit: um2}
    read_voltage: {value: 0.2 V, source: assumption}
    conductance: {value: 10 uS, source: assumption}
  fitted_pcm:
    about: '`pcm` with the reads and the area of measured macros.'
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    based_on: pcm
    let: {conduction: 2.31, access_ff: 11.4, device_um2: 0.401, shrink: 1.55}
    read_energy: {law: conduction * read_voltage^2 * conductance_us * pass_ns + access_ff * supply^2 * (node / 28)^0.57, unit: fJ}
    area: {law: device_um2 * devices * (node / 28)^shrink, unit: um2}
    read_voltage: {value: 0.2 V, source: assumption}
    conductance: {value: 25 uS, source: assumption}
  fitted_mram:
    about: A magnetic tunnel junction with an access transistor. It has no figures for writes.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    let: {conduction: 2.31, access_ff: 11.4, device_um2: 0.401, shrink: 1.55}
    read_energy: {law: conduction * read_voltage^2 * conductance_us * pass_ns + access_ff * supply^2 * (node / 28)^0.57, unit: fJ}
    area: {law: device_um2 * devices * (node / 28)^shrink, unit: um2}
    read_voltage: {value: 0.1 V, source: assumption}
    conductance: {value: 100 uS, source: assumption}
  digital_sram:
    about: A digital macro's bits, whose reads are within `adder_tree`.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted_digital
    node: 28 nm
    fitted:
      node: [4.0, 65.0]
      supply: [0.5, 1.0]
    based_on: sram
    let: {bit_um2: 0.474}
    read_energy: {law: '0', unit: fJ}
    area: {law: bit_um2 * devices * (node / 28)^1.5, unit: um2}
wire:
  word_line:
    about: A line that swings by the supply, past every device of its row.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    let: {line_ff: 0.128}
    energy: {law: line_ff * devices * supply^2 * (node / 28)^0.57, unit: fJ}
control:
  volatile:
    about: Decoders, write drivers, multiplexers and timing of an SRAM or eDRAM array.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    let: {decoder_um2: 11.1, control_um2: 2080.0, shrink: 1.55}
    area: {law: (decoder_um2 * (rows + columns * devices) + control_um2) * (node / 28)^shrink, unit: um2}
  nonvolatile:
    about: The same, with the level shifters and current sources that program resistive cells.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted
    node: 28 nm
    fitted:
      node: [7.0, 130.0]
      supply: [0.45, 1.3]
    let: {writer_um2: 75.9, control_um2: 2080.0, shrink: 1.55}
    area: {law: (writer_um2 * (rows + columns * devices) + control_um2) * (node / 28)^shrink, unit: um2}
digital_imc:
  adder_tree:
    about: A macro of `digital_sram` bits with an `adder_tree` on each column.
    source: our fit to macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)
    validation: fitted_digital
    node: 28 nm
    fitted:
      node: [4.0, 65.0]
      supply: [0.5, 1.0]
      weight_bits: [4, 12]
    let: {adder_ff: 2.51, accumulator_ff: 97.6, adder_um2: 6.22, bit_um2: 0.474}
    mac_energy: {law: (adder_ff * weight_bits + accumulator_ff * weights_per_multiplier / rows / bits_per_cycle) * input_bits * supply^2 * (node / 28)^0.57, unit: fJ}
    weight_area: {law: (adder_um2 * bits_per_cycle / weights_per_multiplier + bit_um2) * weight_bits * (node / 28)^1.5, unit: um2}
    write_energy: {law: 50 * weight_bits * supply^2 * (node / 28)^0.57, unit: fJ, spread: 3, source: 'assumption: 50 fF of bit line for each bit'}
    weight_leakage: {law: 2 * ((adder_um2 * bits_per_cycle / weights_per_multiplier + bit_um2) * weight_bits * (node / 28)^1.5), unit: nW, spread: 10, source: 'assumption: 2 mW for each mm², as for the default chip''s analog tiles'}
