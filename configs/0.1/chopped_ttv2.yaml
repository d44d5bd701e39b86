# Chopped TTv2 (Rasch and others, 2024): inputs flip their sign at random, so offsets cancel.
extends: ttv2.yaml

optimizer:
  kind: chopped_ttv2
  in_chop_prob: 0.01
