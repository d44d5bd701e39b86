# MLPerf Tiny's visual wake words: MobileNet V1 at width 0.25 on 96 x 96, up to its logits.
version: 1
name: tiny_mobilenet_v1
input: [3, 96, 96]
blocks:
  unit:
    parameters: {channels: ~, kernel: 1, stride: 1, groups: 1}
    layers:
      - {name: conv, type: conv2d, out_channels: $channels, kernel: $kernel, stride: $stride, groups: $groups, padding: same}
      - {name: bn, type: batch_norm, eps: 1e-3, momentum: 0.01}
      - {name: relu, type: relu}
  separable:
    parameters: {from: ~, to: ~, stride: 1}
    layers:
      - {name: depthwise, type: unit, channels: $from, groups: $from, kernel: 3, stride: $stride}
      - {name: pointwise, type: unit, channels: $to}
layers:
  - {name: stem, type: unit, channels: 8, kernel: 3, stride: 2}
  - {name: block1, type: separable, from: 8, to: 16}
  - {name: block2, type: separable, from: 16, to: 32, stride: 2}
  - {name: block3, type: separable, from: 32, to: 32}
  - {name: block4, type: separable, from: 32, to: 64, stride: 2}
  - {name: block5, type: separable, from: 64, to: 64}
  - {name: block6, type: separable, from: 64, to: 128, stride: 2}
  - {name: block7, type: separable, from: 128, to: 128, repeat: 5}
  - {name: block8, type: separable, from: 128, to: 256, stride: 2}
  - {name: block9, type: separable, from: 256, to: 256}
  - {name: avgpool, type: global_avg_pool}
  - {name: flatten, type: flatten}
  - {name: fc, type: linear, out_features: 2}
