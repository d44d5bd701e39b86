# Pulsed stochastic gradient descent, straight on the weights (Gokmen and Vlasov, 2016).
# Reads, updates and the device are those of aihwkit 1.1's ECRAM presets.
extends: base.yaml

device: {preset: ecram}
forward: {out_bound: 20, out_noise: 0.1, bound_management: iterative}
backward: {out_bound: 20, out_noise: 0.1, bound_management: none}
update: {desired_bl: 31}
optimizer:
  kind: sgd
  learning_rate: 0.1
