# The same device under Tiki-Taka, with a transfer after every update.
extends: sgd.yaml

optimizer:
  kind: tiki_taka
  units_in_mbatch: false
  transfer_every: 1
  fast_lr: 10
  transfer_lr: 0.1
  transfer_forward: {out_bound: 1, out_noise: 0.02}
