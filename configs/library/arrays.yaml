# A cell without a read_energy draws V² × G × time. No write energy here comes from a measured
# parallel update of a whole array. `devices` is crossbar.devices_per_weight.
version: 1
cell:
  reram:
    about: Filamentary resistive memory with an access transistor.
    validation: unfitted
    source: assumption
    node: 32 nm
    area: {law: devices * 16 * (1.25 * node)^2, unit: nm2, spread: 3, source: "NeuroSim V2.1's 1T1R cell, 4 by 4 wire widths"}
    read_voltage: 0.2 V
    conductance: 10 uS
    off_conductance: 0.1
    pulse_energy: {value: 1.3 pJ, range: [0.1 pJ, 3.3 pJ], source: "PUMA simulator's constants (Ankit, ASPLOS 2019); the range is assumed"}
    pulse_time: 50 ns
    programming_energy: {law: devices * 1.3, unit: pJ, spread: 10, source: "PUMA simulator's constants (Ankit, ASPLOS 2019), without verification"}
    programming_time: {value: 86 ns, source: "PUMA simulator's constants (Ankit, ASPLOS 2019)"}
    endurance: 1e6
  pcm:
    about: Phase-change memory with an access transistor.
    validation: unfitted
    source: assumption
    based_on: reram
    conductance: {value: 25 uS, source: "the largest conductance of aihwkit's PCM model"}
    pulse_energy: {value: 30 pJ, range: [3 pJ, 100 pJ]}
    programming_energy: {law: devices * 300, unit: pJ, spread: 10}
    programming_time: 10 us
    endurance: 1e8
  ecram:
    about: A three-terminal electrochemical cell.
    validation: unfitted
    source: assumption
    node: 32 nm
    area: {law: devices * 24 * (1.25 * node)^2, unit: nm2, spread: 3}
    read_voltage: 0.1 V
    conductance: 0.1 uS
    off_conductance: 0.1
    pulse_energy: {value: 1 fJ, range: [1 fJ, 100 fJ], source: "Tang, IEDM 2018, projected to 100 by 100 nm; the range is assumed"}
    pulse_time: {value: 5 ns, source: "Tang, IEDM 2018, measured"}
    endurance: 1e9
  fefet:
    about: A ferroelectric transistor.
    validation: unfitted
    source: NeuroSim V2.1's default cell
    node: 32 nm
    area: {law: devices * 16 * (1.25 * node)^2, unit: nm2}
    read_voltage: 0.5 V
    conductance: 4.167 uS
    off_conductance: 0.01
    pulse_energy: {value: 3.3 pJ, range: [1 fJ, 3.3 pJ], source: "NeuroSim V2.1's default cell, if it conducted at 4 V for a whole pulse"}
    pulse_time: 50 ns
    endurance: {value: 1e6, source: assumption}
  capacitor:
    about: A capacitor that sets a read transistor's gate, with current sources to charge it.
    validation: unfitted
    source: assumption
    node: 14 nm
    area: {law: devices * 2000 * node^2, unit: nm2, spread: 3}
    read_voltage: 0.1 V
    conductance: 1 uS
    off_conductance: 0.1
    pulse_energy: {law: 2 * supply^2, unit: fJ, spread: 3}
    pulse_time: 1 ns
    endurance: 1e16
  sram:
    about: One SRAM bit for each device, which sums charge on a capacitor of 1 fF.
    validation: unfitted
    source: assumption
    node: 28 nm
    area:
      law: devices * 2 * table(node, 7, 600, 10, 400, 14, 300, 22, 160, 130, 160) * node^2
      unit: nm2
      spread: 2
      source: NeuroSim V2.1's SRAM cells, doubled by assumption for the computing transistors
    off_conductance: 0
    read_energy: {law: devices * supply^2, unit: fJ, spread: 3}
    programming_energy: {law: devices * 10 * supply^2, unit: fJ, spread: 3}
    programming_time: 1 ns
    endurance: 1e16

wire:
  metal:
    about: A line that swings by the read voltage.
    validation: unfitted
    source: NeuroSim V2.1's 0.2 fF for each µm; the spread is assumed
    energy: {law: 0.2 * pitch_um * read_voltage^2, unit: fJ, spread: 2}
  gated:
    about: A word line that swings by the supply, with a gate four nodes wide for each device.
    validation: unfitted
    source: NeuroSim V2.1's 0.2 fF for each µm of wire, and an assumed 1 fF for each µm of gate
    node: 32 nm
    energy: {law: (0.2 * pitch_um + devices * 0.004 * node) * supply^2, unit: fJ, spread: 2}
