# Exact weights and, as an assumption, little read noise, so that the converters decide the accuracy.
extends: configs/0.1/base.yaml

device: {kind: ideal}
forward: {out_noise: 0.01}
mapping: {weight_scaling_omega: 1, weight_scaling_columnwise: true}
optimizer: {kind: none}
