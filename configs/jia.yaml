# A measured SRAM macro that sums charge (Jia, JSSC 2020). A cell holds one bit, so a weight of n
# bits takes n columns: give the workload n times its outputs. Set technology.supply to 1.2 V for the
# paper's other point; supplies between the two are interpolated.
extends: macro.yaml

technology: {node: 65 nm, supply: 0.85 V}
chip: {tiles: 1}
tile: {rows: 2304, columns: 256}
crossbar: {part: jia, wire_part: jia}
dac: {part: jia, bits: 4, stream_bits: 1}
adc: {part: jia, bits: 8, count: 256}
manager: {part: jia, lanes: 8, frequency: 40 MHz}     # assumption: 8 lanes, at the clock of 0.85 V
forward: {noise_management: constant, nm_thres: 1}

parts:
  adc:
    jia:
      source: &paper Jia, JSSC 2020, Table I and Fig. 11, from CiMLoop
      scaling: none
      fitted: &fitted {supply: [0.85, 1.2], node: [65, 65]}
      energy: {law: "table(supply, 0.85, 1.79, 1.2, 3.56)", unit: pJ, fitted: {bits: [8, 8]}}
      time: {law: "10 * table(supply, 0.85, 25, 1.2, 10)", unit: ns, source: "assumption: 10 cycles, within the pass"}
      area: {law: 0.497 / 256, unit: mm2}
  dac:
    jia:
      source: *paper
      encoding: bit_stream
      scaling: none
      fitted: *fitted
      energy: 0                     # within the array's
      pass_time: {law: "54 * table(supply, 0.85, 25, 1.2, 10)", unit: ns}
      area: {law: 0.392 / 2304, unit: mm2}
  cell:
    jia: {source: *paper, node: 65 nm, area: {law: 2.91 / 2304 / 256, unit: mm2}, read_energy: 0, off_conductance: 0}
  wire:
    jia:                            # the paper's energy of a column, whatever the values
      {source: *paper, fitted: *fitted, energy: {law: "table(supply, 0.85, 9.7, 1.2, 20.4) / 2304", unit: pJ}}
  manager:
    jia:
      source: *paper
      scaling: none
      fitted: *fitted
      op_energy: {law: "table(supply, 0.85, 8.3, 1.2, 14.7)", unit: pJ}
      lane_area: {law: 0.497 / 16, unit: mm2}
