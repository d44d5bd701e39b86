# MLPerf Tiny's keyword spotting: DS-CNN on 49 frames of 10 cepstral coefficients, up to its logits.
version: 1
name: tiny_ds_cnn
input: [1, 49, 10]
blocks:
  unit:
    parameters: {channels: ~, kernel: 1, stride: 1, groups: 1}
    layers:
      - {name: conv, type: conv2d, out_channels: $channels, kernel: $kernel, stride: $stride, groups: $groups, padding: same}
      - {name: bn, type: batch_norm, eps: 1e-3, momentum: 0.01}
      - {name: relu, type: relu}
  separable:
    layers:
      - {name: depthwise, type: unit, channels: 64, groups: 64, kernel: 3}
      - {name: pointwise, type: unit, channels: 64}
layers:
  - {name: stem, type: unit, channels: 64, kernel: [10, 4], stride: 2}
  - {name: dropout1, type: dropout, p: 0.2}
  - {name: block, type: separable, repeat: 4}
  - {name: dropout2, type: dropout, p: 0.4}
  - {name: avgpool, type: global_avg_pool}
  - {name: flatten, type: flatten}
  - {name: fc, type: linear, out_features: 12}
