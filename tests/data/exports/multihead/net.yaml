inputs:
  x: [10, 48]
  real: [10]
layers:
- name: scale0
  type: scale
  inputs: [real]
  factor: 1000000000.0
  offset: -1000000000.0
- name: attention1
  type: attention
  inputs: [x, x, x, scale0]
  causal: true
  projections: true
  heads: 3
  key_heads: 3
  packed: false
