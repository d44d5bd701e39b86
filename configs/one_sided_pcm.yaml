# Training on pairs of phase-change devices that pulses can only raise, as in aihwkit's PCMPreset.
# After each batch, the pairs that are nearly full are reset and written anew.
extends: analog_sgd.yaml

crossbar: {part: fitted_pcm}
device:
  kind: exp_step
  w_min: 0
  w_min_dtod: 0
  w_max: 2
  w_max_dtod: 0.1
  dw_min: 0.01
  dw_min_dtod: 0.2
  dw_min_std: 0.6
  dw_min_std_add: 0.042
  dw_min_std_slope: 0.108
  up_down_dtod: 0.05
  a: -1
  b: 0
  A_up: -27.235
  A_down: -2.235
  gamma_up: 2.5
  gamma_down: 2.5
  reset: 0.01
  reset_dtod: 0.02
  unit_cell: {kind: one_sided, refresh_every: 1}
