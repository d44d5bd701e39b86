inputs:
  x: [15, 40]
layers:
- name: gru0
  type: gru
  inputs: [x]
  hidden_size: 16
  num_layers: 1
  bidirectional: true
- name: linear1
  type: linear
  inputs: [gru0]
  out_features: 10
