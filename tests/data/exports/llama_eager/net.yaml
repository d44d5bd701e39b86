inputs:
  x: [12]
  real: [12]
layers:
- name: scale0
  type: scale
  inputs: [real]
  factor: 1000000000.0
  offset: -1000000000.0
- name: embedding1
  type: embedding
  inputs: [x]
  num_embeddings: 20
  embedding_dim: 16
- name: rms_norm2
  type: rms_norm
  inputs: [embedding1]
  eps: 1.0e-06
- name: attention3
  type: attention
  inputs: [rms_norm2, rms_norm2, rms_norm2, scale0]
  heads: 4
  projections: true
  key_heads: 2
  causal: true
  bias: false
  rotary_base: 10000
- name: add4
  type: add
  inputs: [embedding1, attention3]
- name: rms_norm5
  type: rms_norm
  inputs: [add4]
  eps: 1.0e-06
- name: linear6
  type: linear
  inputs: [rms_norm5]
  out_features: 24
  bias: false
- name: silu7
  type: silu
  inputs: [linear6]
- name: linear8
  type: linear
  inputs: [rms_norm5]
  out_features: 24
  bias: false
- name: multiply9
  type: multiply
  inputs: [silu7, linear8]
- name: linear10
  type: linear
  inputs: [multiply9]
  out_features: 16
  bias: false
- name: add11
  type: add
  inputs: [add4, linear10]
- name: rms_norm12
  type: rms_norm
  inputs: [add11]
  eps: 1.0e-06
