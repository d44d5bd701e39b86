# VGG-8 on CIFAR-10, with the layers that NeuroSim's example has.
version: 1
name: vgg8
input: [3, 32, 32]
blocks:
  pair:
    parameters: {channels: ~}
    layers:
      - {name: conv1, type: conv2d, out_channels: $channels, kernel: 3, padding: 1, bias: false}
      - {name: relu1, type: relu}
      - {name: conv2, type: conv2d, out_channels: $channels, kernel: 3, padding: 1, bias: false}
      - {name: relu2, type: relu}
      - {name: pool, type: max_pool2d, kernel: 2}
layers:
  - {name: block1, type: pair, channels: 128}
  - {name: block2, type: pair, channels: 256}
  - {name: block3, type: pair, channels: 512}
  - {name: flatten, type: flatten}
  - {name: fc1, type: linear, out_features: 1024, bias: false}
  - {name: relu, type: relu}
  - {name: fc2, type: linear, out_features: 10, bias: false}
