# The standard PCM model of Rasch and others (Nat. Commun. 2023), with the values of aihwkit's
# StandardHWATrainingPreset. Inputs are clipped to ±1, or to the ranges that --weights brings from
# hardware-aware training. docs/devices.md gives its mat-vec error.
extends: pcm_inference.yaml

tile: {rows: 512, grow_columns: true}
dac: {bits: 8}
adc: {bits: 8}
forward:
  noise_management: constant
  nm_thres: 1
  bound_management: none
  out_bound: 10
  out_noise: 0.04
  w_noise_type: pcm_read
  w_noise: 0.0175
  ir_drop: 1

# With optimizer.kind: hardware_aware, training learns the ranges and the column scales.
mapping: {learn_out_scaling: true, out_scaling_columnwise: true}
clip: {type: fixed_value, fixed_value: 1}
remap: {type: channelwise_symmetric}
pre_post:
  input_range: {enable: true}
