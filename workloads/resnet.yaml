# ResNet-18 on ImageNet, with torchvision's layer names.
version: 1
name: resnet18
input: [3, 224, 224]
blocks:
  basic:
    parameters: {channels: ~}
    layers:
      - {name: conv1, type: conv2d, out_channels: $channels, kernel: 3, padding: 1, bias: false}
      - {name: bn1, type: batch_norm}
      - {name: relu1, type: relu}
      - {name: conv2, type: conv2d, out_channels: $channels, kernel: 3, padding: 1, bias: false}
      - {name: bn2, type: batch_norm}
      - {name: add, type: add, inputs: [bn2, input]}
      - {name: relu2, type: relu}
  halving:
    parameters: {channels: ~}
    layers:
      - {name: conv1, type: conv2d, out_channels: $channels, kernel: 3, stride: 2, padding: 1, bias: false}
      - {name: bn1, type: batch_norm}
      - {name: relu1, type: relu}
      - {name: conv2, type: conv2d, out_channels: $channels, kernel: 3, padding: 1, bias: false}
      - {name: bn2, type: batch_norm}
      - {name: downsample.0, type: conv2d, inputs: [input], out_channels: $channels, kernel: 1, stride: 2, bias: false}
      - {name: downsample.1, type: batch_norm}
      - {name: add, type: add, inputs: [bn2, downsample.1]}
      - {name: relu2, type: relu}
layers:
  - {name: conv1, type: conv2d, out_channels: 64, kernel: 7, stride: 2, padding: 3, bias: false}
  - {name: bn1, type: batch_norm}
  - {name: relu, type: relu}
  - {name: maxpool, type: max_pool2d, kernel: 3, stride: 2, padding: 1}
  - {name: layer1, type: basic, channels: 64, repeat: 2}
  - {name: layer2.0, type: halving, channels: 128}
  - {name: layer2.1, type: basic, channels: 128}
  - {name: layer3.0, type: halving, channels: 256}
  - {name: layer3.1, type: basic, channels: 256}
  - {name: layer4.0, type: halving, channels: 512}
  - {name: layer4.1, type: basic, channels: 512}
  - {name: avgpool, type: global_avg_pool}
  - {name: flatten, type: flatten}
  - {name: fc, type: linear, out_features: 1000}
