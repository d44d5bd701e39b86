# Arithmetic alone: an instruction on a general processor adds about 70 pJ at 45 nm.
version: 1
digital:
  integer:
    about: Integer lanes of `digital.word_bits`.
    source: Horowitz, ISSCC 2014, Fig. 1.1.9
    node: 45 nm
    supply: 0.9 V
    fitted: {bits: [8, 32]}
    let:
      add: table(bits, 8, 0.03, 32, 0.1)
      multiply: table(bits, 8, 0.2, 32, 3.1)
    add_energy: &add {law: add, unit: pJ, spread: 2}
    compare_energy: *add
    multiply_energy: &multiply {law: multiply, unit: pJ, spread: 2}
    mac_energy: &mac {law: add + multiply, unit: pJ, spread: 2}
    divide_energy: &divide {law: 1.9 * multiply, unit: pJ, spread: 3, source: "the ratio of division to multiplication in the PUMA simulator"}
    special_energy: &special {law: 3 * (add + multiply), unit: pJ, spread: 3, source: "assumption: a cubic polynomial"}
    lane_area:
      law: (71 + 278) * bits / 32 + 6350 * (bits / 32)^2
      unit: um2
      spread: 2
      source: Aladdin (Shao, ISCA 2014), a comparator, an adder and a multiplier of 32 bits at 40 nm
    lane_leakage: &leakage {law: 10 * bits / 16, unit: uW, spread: 10, source: assumption}
  float:
    about: Floating-point lanes of `digital.word_bits`.
    source: Horowitz, ISSCC 2014, Fig. 1.1.9
    based_on: integer
    node: 45 nm
    supply: 0.9 V
    fitted: {bits: [16, 32]}
    let:
      add: table(bits, 16, 0.4, 32, 0.9)
      multiply: table(bits, 16, 1.1, 32, 3.7)
    lane_area: {factor: 1, spread: 3, source: "assumption: an integer lane of the same width"}
    <<: &energies
      {add_energy: *add, compare_energy: *add, multiply_energy: *multiply, mac_energy: *mac, divide_energy: *divide, special_energy: *special}
  integer_7nm:
    about: Integer lanes of `digital.word_bits`.
    source: Jouppi, ISCA 2021, Table 2
    based_on: integer
    node: 7 nm
    let:
      add: table(bits, 8, 0.007, 32, 0.03)
      multiply: table(bits, 8, 0.07, 32, 1.48)
    lane_area: &small
      law: ((71 + 278) * bits / 32 + 6350 * (bits / 32)^2) / 17
      unit: um2
      spread: 3
      source: "assumption: Aladdin's integer lane, scaled to 7 nm by Stillmaker and Baas"
    lane_leakage: *leakage
    <<: *energies
  float_7nm:
    about: Floating-point lanes of `digital.word_bits`.
    source: Jouppi, ISCA 2021, Table 2
    based_on: integer
    node: 7 nm
    fitted: {bits: [16, 32]}
    let:
      add: table(bits, 16, 0.16, 32, 0.38)
      multiply: table(bits, 16, 0.34, 32, 1.31)
    lane_area: *small
    lane_leakage: *leakage
    <<: *energies
  vector_unit:
    about: The 16-bit lanes of PUMA's vector unit.
    source: PUMA simulator's constants (Ankit, ASPLOS 2019)
    node: 32 nm
    fitted: {bits: [16, 16]}
    add_energy: 0.27 pJ
    compare_energy: 0.27 pJ
    multiply_energy: 0.57 pJ
    mac_energy: 0.84 pJ
    divide_energy: 1.08 pJ
    special_energy: {value: 2 pJ, source: assumption}
    lane_area: 4030 um2
    lane_leakage: 0.19 mW

systolic:
  integer:
    about: A multiplier with an adder of 32 bits, and registers for its weight, its input and the sum.
    source: Horowitz, ISSCC 2014, Fig. 1.1.9; the 3 fJ and 6 µm² of a register's bit are assumed
    node: 45 nm
    supply: 0.9 V
    fitted: {weight_bits: [4, 32], input_bits: [4, 32]}
    let:
      product: weight_bits * input_bits
      square_um: 6350 * product / 32^2 + 278 + 6 * (weight_bits + input_bits + 32)
    mac_energy: {law: 0.2 * product / 64 + 0.1 + 0.003 * (input_bits + 32), unit: pJ, spread: 2}
    write_energy:
      law: 0.003 * weight_bits * rows / 2
      unit: pJ
      spread: 3
      source: "assumption: a weight is shifted through half of the rows' registers"
    weight_area:
      law: square_um
      unit: um2
      spread: 2
      source: Aladdin (Shao, ISCA 2014), a multiplier and an adder at 40 nm, with the assumed registers
    weight_leakage: {law: square_um, unit: nW, spread: 10, source: "assumption: 2 mW for each mm² at 28 nm, as for the default chip's analog tiles"}

manager:
  integer:
    about: Lanes at the ADCs' width that compare, add and scale. Half of their operations multiply.
    node: 45 nm
    supply: 0.9 V
    op_energy:
      law: (table(bits, 8, 0.03, 32, 0.1) + table(bits, 8, 0.2, 32, 3.1)) / 2
      unit: pJ
      spread: 2
      source: Horowitz, ISSCC 2014, Fig. 1.1.9
    lane_area:
      law: (71 + 278) * bits / 32 + 6350 * (bits / 32)^2
      unit: um2
      spread: 2
      source: Aladdin (Shao, ISCA 2014), at 40 nm
  shift_add:
    about: Shift-and-add units of 16 bits, for tiles without noise or bound management.
    source: ISAAC (Shafiee, ISCA 2016), Table I
    node: 32 nm
    op_energy: 0.021 pJ
    lane_area: 60 um2
