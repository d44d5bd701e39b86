# Inference on phase-change memory, with the noise and drift of aihwkit's PCM model.
extends: base.yaml

device: {kind: pcm, drift_compensation: true}
mapping: {weight_scaling_omega: 1, weight_scaling_columnwise: true}
optimizer: {kind: none}
