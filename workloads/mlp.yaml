version: 1
name: mlp
input: [784]
batch: 64
layers:
  - {name: fc1, type: linear, out_features: 256}
  - {name: relu1, type: relu}
  - {name: fc2, type: linear, out_features: 128}
  - {name: relu2, type: relu}
  - {name: fc3, type: linear, out_features: 10}
