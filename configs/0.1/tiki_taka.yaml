# Tiki-Taka (Gokmen and Haensch, 2020): a fast array gathers the gradient, and once a batch one of
# its rows is read and pulsed into the weights.
extends: analog_sgd.yaml

optimizer:
  kind: tiki_taka
  gamma: 0
  transfer_every: 1
  units_in_mbatch: true
  n_reads_per_transfer: 1
  fast_lr: 1
  scale_fast_lr: true
  transfer_lr: 1
  scale_transfer_lr: true
  transfer_forward: {out_bound: 20, out_noise: 0.1, noise_management: none, bound_management: none}
