# A digital baseline: weight-stationary arrays of 8-bit multipliers, on the default chip's node and
# fabric. Layers take turns on the arrays. It also takes --task training. docs/digital.md explains it.
extends: base.yaml

chip: {tiles: 16}
cluster: {tiles: 1}
tile: {kind: systolic, rows: 128, columns: 128}
systolic:
  weight_bits: 8
  input_bits: 8
  frequency: 1 GHz                  # assumption: the cores' clock
digital: {lanes: 128}                # to add an array's partial sums as they come
optimizer: {kind: none, learning_rate: 0.1}
