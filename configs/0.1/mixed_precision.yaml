# Mixed precision (Nandakumar and others, 2020): the cores accumulate the outer products, and whole
# device steps are written once a batch.
extends: analog_sgd.yaml

optimizer:
  kind: mixed_precision
  transfer_every: 1
  n_rows_per_transfer: -1
