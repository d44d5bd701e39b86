# The same device under TTv2.
extends: sgd.yaml

update: {desired_bl: 10}
optimizer:
  kind: ttv2
  auto_granularity: 200
  transfer_forward: {out_bound: 1, out_noise: 0.02}
