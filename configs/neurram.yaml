# NeuRRAM (Wan, Nature 2022): 48 measured ReRAM cores. A weight takes two of an array's 256 rows.
# It is calibrated on one point, 4-bit inputs and 6-bit outputs, with every step of a neuron taken to
# cost the same. Set dac.bits and adc.bits for the others; its 1-bit inputs work as 2-bit ones do.
# Buffers and partial sums were off the chip, and are generic here. The area is that of the neurons,
# drivers and cells, 61% of the chip's.
extends: macro.yaml

technology: {node: 130 nm, supply: 1.8 V}
chip: {tiles: 48}
tile: {rows: 128, columns: 256}
crossbar: {part: neurram, wire_part: neurram, devices_per_weight: 2}
dac: {part: neurram, bits: 4}
adc: {part: neurram, bits: 6, count: 256, sample_and_hold: false}

# The point: 0.744 TOPS on 48 cores make 4228 ns for 7 integrations and 6 conversion steps. Each
# of its 65,536 operations takes 29.1 fJ in the neurons, 21.8 in the word lines and 11.5 in the inputs.
parts:
  adc:
    neurram:
      source: &point calibrated on NeuRRAM at 4 and 6 bits (Wan, Nature 2022, as digitised by CiMLoop)
      node: &node 130 nm
      supply: &supply 1.8 V
      fitted: {bits: [3, 10], input_bits: [2, 8]}
      let:                          # over 3 bits of magnitude take two phases, the second with fewer output bits
        magnitude: input_bits - 1
        high: "magnitude > 3 ? ceil(magnitude / 2) : magnitude"
        integrations: 2^high - 1 + 2^(magnitude - high) - 1
        steps: "magnitude > 3 ? bits + max(bits - high, 0) : bits"
      energy: {law: 29.1 * 256 * (integrations + steps) / 13, unit: fJ}
      time: {law: 4228 * steps / 13, unit: ns}
      area: {value: 1270 um2, source: "NeuRRAM (Wan, Nature 2022), one neuron, from CiMLoop"}
  dac:
    neurram:
      source: *point
      node: *node
      supply: *supply
      let:
        magnitude: bits - 1
        high: "magnitude > 3 ? ceil(magnitude / 2) : magnitude"
      energy: {law: 11.5 * 2 * cells * magnitude / 3, unit: fJ}    # with the cells' current
      pass_time: {law: 4228 * (2^high - 1 + 2^(magnitude - high) - 1) / 13, unit: ns}
      area: {law: 1270 * 2 * 21 / 28, unit: um2, source: &shares "NeuRRAM's shares of area (Wan, Nature 2022), from CiMLoop"}
  cell:
    neurram:
      based_on: reram
      source: *point
      node: *node
      read_energy: 0
      area: {law: 1270 / 128 * 12 / 28 * (node / 130)^2, unit: um2, source: *shares}
  wire:
    neurram: {source: *point, node: *node, supply: *supply, scaling: analog, energy: {law: 21.8 * 2 * (input_bits - 1) / 3, unit: fJ}}
