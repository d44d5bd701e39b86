input: [6]
batch: 4
layers: [{name: hidden, type: linear, out_features: 5}, {type: tanh}, {name: fc, type: linear, out_features: 3}]
