# AGAD (Rasch and others, 2024): chopping at a fixed period, with a digital estimate of the fast
# array's reference.
extends: ttv2.yaml

update: {desired_bl: 31}
optimizer:
  kind: agad
  in_chop_prob: 0.005
  in_chop_random: false
  auto_granularity: 750
  tail_weightening: 50
