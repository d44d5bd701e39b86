# A spread of 3.3 is the standard deviation of the converters in Murmann's survey about our fit.
version: 1
adc:
  sar:
    about: A successive-approximation converter at the foot of a column.
    validation: unfitted
    based_on: built_in
    fitted: {bits: [3, 6]}
  survey_best:
    about: The better stand-alone converters of any type. It needs `adc.conversion_time`.
    validation: unfitted
    source: Andrulis and Chen, Accelergy's ADC plug-in; 1.4 bits are lost, as in six measured converters
    node: 32 nm
    fitted: {bits: [5.4, 14], rate: [1e6, 1e10]}
    let:
      enob: max(bits - 1.4, 4)
      merit: min(213.78 - 2.872 * ln(rate), 128.31 + 3.2205 * ceil(enob))
      picojoules: 2.365e10 * 10^((6.0206 * enob + 1.761 - merit) / 10) * node^1.880 * enob^(-2.829)
    energy: {law: picojoules, unit: pJ, spread: 3.3}
    area: {law: 3.843 * node^0.9933 * rate^0.1807 * picojoules^0.2991, unit: um2, spread: 3.3}
  survey_typical:
    about: The middle of the stand-alone converters of any type. It needs `adc.conversion_time`.
    validation: unfitted
    source: our fit to 110 Nyquist converters in Murmann's survey (June 2025); 1.4 bits are lost
    node: 28 nm
    fitted: {bits: [4.9, 13.9], rate: [1e6, 2.5e9], node: [5, 65]}
    let:
      picojoules: 6.6 * 2^(0.67 * (bits - 1.4 - 8)) * (rate / 1e8)^0.07 * (node / 28)^0.46
    energy: {law: picojoules, unit: pJ, spread: 3.3}
    area:
      law: 3.843 * node^0.9933 * rate^0.1807 * picojoules^0.2991
      unit: um2
      spread: 3.3
      source: Andrulis and Chen, Accelergy's ADC plug-in
  flash:
    about: A comparator for each level, all deciding at once.
    validation: unfitted
    node: 28 nm
    supply: 0.9 V
    fitted: {bits: [2, 6]}
    energy:
      law: (2^bits - 1) * 100 / 3 * supply^2 * sqrt(1 + (rate / 1.22e9)^2)
      unit: fJ
      spread: 3.3
      source: "assumption: a comparator takes a third of a step of ZigZag-IMC's SAR; the rate term is that of Murmann's envelope"
    time:
      law: 0.640 + 0.00653 * cells
      unit: ns
      source: one step of ZigZag-IMC's SAR (Sun, ICCAD 2023)
    area: {law: (2^bits - 1) * 30, unit: um2, spread: 3.3, source: assumption}
  ramp:
    about: A comparator and a latch for each column, against a shared ramp of 1 ns a level.
    validation: unfitted
    source: Marinella, JETCAS 2018, with the whole tile's 11 fJ a MAC put on its 1024 converters
    node: 14 nm
    fitted: {bits: [2, 8]}
    energy: {law: "44 * max(1e9 / rate, 2^bits)", unit: fJ, spread: 3.3}
    time: {law: 2^bits, unit: ns}
    area: {law: 20 + 3 * bits, unit: um2, spread: 3.3, source: assumption}
  oscillator:
    about: A column's current drives a ring oscillator, and a counter counts its edges.
    validation: unfitted
    source: Yonar, ISSCC 2023, 17.2, at 8 bits; in proportion to the levels
    node: 5 nm
    fitted: {bits: [6, 10]}
    energy:
      law: 1520 * 2^(bits - 8) * (node / 5)^0.46 * sqrt(1 + (rate / 1.22e9)^2) / 1.43 + 20 * supply * pass_ns
      unit: fJ
      spread: 3.3
      source: Yonar, ISSCC 2023, 17.2, with Murmann's rate term, and an assumed 20 µA to hold the column during the pass
    time: {law: 0.8 * 2^(bits - 8), unit: ns}
    area: {law: 313 * bits / 8, unit: um2, spread: 3.3}

dac:
  voltage:
    about: A line driver with several levels. One bit needs no converter.
    validation: unfitted
    node: 28 nm
    supply: 0.9 V
    energy:
      law: "bits > 1 ? 50 * bits * supply^2 : 0"
      unit: fJ
      spread: 2
      source: ZigZag-IMC's law (Sun, ICCAD 2023); the spread is assumed
    area: {law: 7 * bits, unit: um2, spread: 3, source: assumption}
  capacitive:
    about: A binary-weighted capacitor array.
    validation: unfitted
    source: Chen, VLSI 2018, at 8 bits; in proportion to the levels
    node: 40 nm
    fitted: {bits: [4, 10]}
    energy: {law: 0.29 * 2^(bits - 8), unit: pJ}
    area: {law: 438 * 2^(bits - 8), unit: um2}
  pulse_width:
    about: A digital-to-time converter. A step takes `dac.step_time`.
    validation: unfitted
    source: TIMELY (Li, ISCA 2020), Table II, at 8 bits; in proportion to the bits
    encoding: pulse_width
    node: 65 nm
    fitted: {bits: [4, 10]}
    energy: {law: 37.5 * bits / 8, unit: fJ}
    area: {law: 240 * bits / 8, unit: um2}
  one_bit:
    about: An inverter that holds a resistive row for a whole pass.
    validation: unfitted
    source: ISAAC (Shafiee, ISCA 2016), Table I
    encoding: bit_stream
    node: 32 nm
    fitted: {bits: [1, 1]}
    energy: {law: 3.9 * pass_ns, unit: fJ}
    area: 0.166 um2
