# MLPerf Tiny's image classification: ResNet-8 on CIFAR-10, up to its logits.
version: 1
name: tiny_resnet8
input: [3, 32, 32]
blocks:
  normed:
    parameters: {channels: ~, stride: 1}
    layers:
      - {name: conv, type: conv2d, out_channels: $channels, kernel: 3, stride: $stride, padding: same}
      - {name: bn, type: batch_norm, eps: 1e-3, momentum: 0.01}
  basic:
    layers:
      - {name: first, type: normed, channels: 16}
      - {name: relu1, type: relu}
      - {name: second, type: normed, channels: 16}
      - {name: add, type: add, inputs: [second, input]}
      - {name: relu2, type: relu}
  halving:
    parameters: {channels: ~}
    layers:
      - {name: first, type: normed, channels: $channels, stride: 2}
      - {name: relu1, type: relu}
      - {name: second, type: normed, channels: $channels}
      - {name: shortcut, type: conv2d, inputs: [input], out_channels: $channels, kernel: 1, stride: 2}
      - {name: add, type: add, inputs: [second, shortcut]}
      - {name: relu2, type: relu}
layers:
  - {name: stem, type: normed, channels: 16}
  - {name: relu, type: relu}
  - {name: stack1, type: basic}
  - {name: stack2, type: halving, channels: 32}
  - {name: stack3, type: halving, channels: 64}
  - {name: avgpool, type: global_avg_pool}
  - {name: flatten, type: flatten}
  - {name: fc, type: linear, out_features: 10}
