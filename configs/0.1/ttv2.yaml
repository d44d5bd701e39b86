# TTv2 (Gokmen, 2021): a row is read after every update, and a digital filter decides which weights
# get a single pulse.
extends: tiki_taka.yaml

update: {desired_bl: 100}
optimizer:
  kind: ttv2
  units_in_mbatch: false
  fast_lr: 0.1
  scale_fast_lr: false
  auto_scale: true
  auto_granularity: 500
  transfer_update: {desired_bl: 1, update_bl_management: false, update_management: false}
