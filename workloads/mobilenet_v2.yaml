# MobileNet V2 (Sandler et al., 2018) at width 1 on 224 x 224.
version: 1
name: mobilenet_v2
input: [3, 224, 224]
blocks:
  unit:
    parameters: {channels: ~, kernel: 1, stride: 1, padding: 0, groups: 1}
    layers:
      - {name: conv, type: conv2d, out_channels: $channels, kernel: $kernel, stride: $stride, padding: $padding, groups: $groups, bias: false}
      - {name: bn, type: batch_norm}
      - {name: relu, type: relu6}
  bottleneck:  # `wide` is six times the input's channels
    parameters: {wide: ~, channels: ~, stride: 1}
    layers:
      - {name: expand, type: unit, channels: $wide}
      - {name: depthwise, type: unit, channels: $wide, groups: $wide, kernel: 3, stride: $stride, padding: 1}
      - {name: project, type: conv2d, out_channels: $channels, kernel: 1, bias: false}
      - {name: bn, type: batch_norm}
  residual:
    parameters: {wide: ~, channels: ~}
    layers:
      - {name: f, type: bottleneck, wide: $wide, channels: $channels}
      - {name: add, type: add, inputs: [f, input]}
layers:
  - {name: features.0, type: unit, channels: 32, kernel: 3, stride: 2, padding: 1}
  - {name: features.1.depthwise, type: unit, channels: 32, groups: 32, kernel: 3, padding: 1}
  - {name: features.1.project, type: conv2d, out_channels: 16, kernel: 1, bias: false}
  - {name: features.1.bn, type: batch_norm}
  - {name: features.2, type: bottleneck, wide: 96, channels: 24, stride: 2}
  - {name: features.3, type: residual, wide: 144, channels: 24}
  - {name: features.4, type: bottleneck, wide: 144, channels: 32, stride: 2}
  - {name: features.5, type: residual, wide: 192, channels: 32}
  - {name: features.6, type: residual, wide: 192, channels: 32}
  - {name: features.7, type: bottleneck, wide: 192, channels: 64, stride: 2}
  - {name: features.8, type: residual, wide: 384, channels: 64}
  - {name: features.9, type: residual, wide: 384, channels: 64}
  - {name: features.10, type: residual, wide: 384, channels: 64}
  - {name: features.11, type: bottleneck, wide: 384, channels: 96}
  - {name: features.12, type: residual, wide: 576, channels: 96}
  - {name: features.13, type: residual, wide: 576, channels: 96}
  - {name: features.14, type: bottleneck, wide: 576, channels: 160, stride: 2}
  - {name: features.15, type: residual, wide: 960, channels: 160}
  - {name: features.16, type: residual, wide: 960, channels: 160}
  - {name: features.17, type: bottleneck, wide: 960, channels: 320}
  - {name: features.18, type: unit, channels: 1280}
  - {name: avgpool, type: global_avg_pool}
  - {name: flatten, type: flatten}
  - {name: dropout, type: dropout, p: 0.2}
  - {name: classifier, type: linear, out_features: 1000}
