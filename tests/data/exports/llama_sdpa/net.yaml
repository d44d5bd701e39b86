inputs:
  x: [12]
layers:
- name: embedding0
  type: embedding
  inputs: [x]
  num_embeddings: 20
  embedding_dim: 16
- name: rms_norm1
  type: rms_norm
  inputs: [embedding0]
  eps: 1.0e-06
- name: attention2
  type: attention
  inputs: [rms_norm1]
  heads: 4
  projections: true
  key_heads: 2
  causal: true
  bias: false
  rotary_base: 10000
- name: add3
  type: add
  inputs: [embedding0, attention2]
- name: rms_norm4
  type: rms_norm
  inputs: [add3]
  eps: 1.0e-06
- name: linear5
  type: linear
  inputs: [rms_norm4]
  out_features: 24
  bias: false
- name: silu6
  type: silu
  inputs: [linear5]
- name: linear7
  type: linear
  inputs: [rms_norm4]
  out_features: 24
  bias: false
- name: multiply8
  type: multiply
  inputs: [silu6, linear7]
- name: linear9
  type: linear
  inputs: [multiply8]
  out_features: 16
  bias: false
- name: add10
  type: add
  inputs: [add3, linear9]
- name: rms_norm11
  type: rms_norm
  inputs: [add10]
  eps: 1.0e-06
