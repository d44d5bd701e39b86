inputs:
  x: [3, 16, 16]
layers:
- name: conv2d0
  type: conv2d
  inputs: [x]
  out_channels: 16
  kernel: 4
  stride: 4
- name: reshape1
  type: reshape
  inputs: [conv2d0]
  shape: [16, -1]
- name: transpose2
  type: transpose
  inputs: [reshape1]
- name: slice3
  type: slice
  inputs: [transpose2]
  axis: 0
  stop: 1
- name: scale4
  type: scale
  inputs: [slice3]
  factor: 0
- name: position_embedding5
  type: position_embedding
  inputs: [scale4]
- name: concat6
  type: concat
  inputs: [position_embedding5, transpose2]
- name: position_embedding7
  type: position_embedding
  inputs: [concat6]
- name: layer_norm8
  type: layer_norm
  inputs: [position_embedding7]
  eps: 1.0e-12
- name: attention9
  type: attention
  inputs: [layer_norm8]
  heads: 4
  projections: true
- name: add10
  type: add
  inputs: [position_embedding7, attention9]
- name: layer_norm11
  type: layer_norm
  inputs: [add10]
  eps: 1.0e-12
- name: linear12
  type: linear
  inputs: [layer_norm11]
  out_features: 24
- name: gelu13
  type: gelu
  inputs: [linear12]
- name: linear14
  type: linear
  inputs: [gelu13]
  out_features: 16
- name: add15
  type: add
  inputs: [add10, linear14]
- name: layer_norm16
  type: layer_norm
  inputs: [add15]
  eps: 1.0e-12
