# ResNet-32 on CIFAR-10. Where a block halves the image, its shortcut is a 1 x 1 convolution.
version: 1
name: resnet32_cifar
input: [3, 32, 32]
blocks:
  branch:
    parameters: {channels: ~, stride: 1}
    layers:
      - {name: conv1, type: conv2d, out_channels: $channels, kernel: 3, stride: $stride, padding: 1, bias: false}
      - {name: bn1, type: batch_norm}
      - {name: relu, type: relu}
      - {name: conv2, type: conv2d, out_channels: $channels, kernel: 3, padding: 1, bias: false}
      - {name: bn2, type: batch_norm}
  basic:
    parameters: {channels: ~}
    layers:
      - {name: f, type: branch, channels: $channels}
      - {name: add, type: add, inputs: [f, input]}
      - {name: relu, type: relu}
  halving:
    parameters: {channels: ~}
    layers:
      - {name: f, type: branch, channels: $channels, stride: 2}
      - {name: downsample.0, type: conv2d, inputs: [input], out_channels: $channels, kernel: 1, stride: 2, bias: false}
      - {name: downsample.1, type: batch_norm}
      - {name: add, type: add, inputs: [f, downsample.1]}
      - {name: relu, type: relu}
layers:
  - {name: conv1, type: conv2d, out_channels: 16, kernel: 3, padding: 1, bias: false}
  - {name: bn1, type: batch_norm}
  - {name: relu, type: relu}
  - {name: layer1, type: basic, channels: 16, repeat: 5}
  - {name: layer2.0, type: halving, channels: 32}
  - {name: layer2, type: basic, channels: 32, first: 1, repeat: 4}
  - {name: layer3.0, type: halving, channels: 64}
  - {name: layer3, type: basic, channels: 64, first: 1, repeat: 4}
  - {name: avgpool, type: global_avg_pool}
  - {name: flatten, type: flatten}
  - {name: fc, type: linear, out_features: 10}
