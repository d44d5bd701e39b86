# A strongly asymmetric device: a step at zero is a sixth of the bound, and a step towards a bound
# is smaller than the one back. Pulses that should cancel pull every weight towards zero.
extends: configs/analog_sgd.yaml

device:
  kind: soft_bounds_reference
  dw_min: 0.1
  w_max: 0.6
  w_min: -0.6
  subtract_symmetry_point: true
