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
- name: position_embedding2
  type: position_embedding
  inputs: [embedding1]
- name: layer_norm3
  type: layer_norm
  inputs: [position_embedding2]
  eps: 1.0e-12
- name: attention4
  type: attention
  inputs: [layer_norm3, layer_norm3, layer_norm3, scale0]
  heads: 4
  projections: true
- name: add5
  type: add
  inputs: [layer_norm3, attention4]
- name: layer_norm6
  type: layer_norm
  inputs: [add5]
  eps: 1.0e-12
- name: linear7
  type: linear
  inputs: [layer_norm6]
  out_features: 24
- name: gelu8
  type: gelu
  inputs: [linear7]
- name: linear9
  type: linear
  inputs: [gelu8]
  out_features: 16
- name: add10
  type: add
  inputs: [layer_norm6, linear9]
- name: layer_norm11
  type: layer_norm
  inputs: [add10]
  eps: 1.0e-12
