# Exact weights and exact reads, at the cost of the same machine.
extends: base.yaml

device: {kind: ideal}
forward: {is_perfect: true}
backward: {is_perfect: true}
optimizer: {kind: none, learning_rate: 0.1}
