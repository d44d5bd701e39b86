# ResNet-50 on ImageNet, with torchvision's layer names.
version: 1
name: resnet50
input: [3, 224, 224]
blocks:
  bottleneck:
    parameters: {inner: ~, outer: ~}
    layers:
      - {name: conv1, type: conv2d, out_channels: $inner, kernel: 1, bias: false}
      - {name: bn1, type: batch_norm}
      - {name: relu1, type: relu}
      - {name: conv2, type: conv2d, out_channels: $inner, kernel: 3, padding: 1, bias: false}
      - {name: bn2, type: batch_norm}
      - {name: relu2, type: relu}
      - {name: conv3, type: conv2d, out_channels: $outer, kernel: 1, bias: false}
      - {name: bn3, type: batch_norm}
      - {name: add, type: add, inputs: [bn3, input]}
      - {name: relu3, type: relu}
  widening:
    parameters: {inner: ~, outer: ~, stride: 2}
    layers:
      - {name: conv1, type: conv2d, out_channels: $inner, kernel: 1, bias: false}
      - {name: bn1, type: batch_norm}
      - {name: relu1, type: relu}
      - {name: conv2, type: conv2d, out_channels: $inner, kernel: 3, stride: $stride, padding: 1, bias: false}
      - {name: bn2, type: batch_norm}
      - {name: relu2, type: relu}
      - {name: conv3, type: conv2d, out_channels: $outer, kernel: 1, bias: false}
      - {name: bn3, type: batch_norm}
      - {name: downsample.0, type: conv2d, inputs: [input], out_channels: $outer, kernel: 1, stride: $stride, bias: false}
      - {name: downsample.1, type: batch_norm}
      - {name: add, type: add, inputs: [bn3, downsample.1]}
      - {name: relu3, type: relu}
layers:
  - {name: conv1, type: conv2d, out_channels: 64, kernel: 7, stride: 2, padding: 3, bias: false}
  - {name: bn1, type: batch_norm}
  - {name: relu, type: relu}
  - {name: maxpool, type: max_pool2d, kernel: 3, stride: 2, padding: 1}
  - {name: layer1.0, type: widening, inner: 64, outer: 256, stride: 1}
  - {name: layer1, type: bottleneck, inner: 64, outer: 256, first: 1, repeat: 2}
  - {name: layer2.0, type: widening, inner: 128, outer: 512}
  - {name: layer2, type: bottleneck, inner: 128, outer: 512, first: 1, repeat: 3}
  - {name: layer3.0, type: widening, inner: 256, outer: 1024}
  - {name: layer3, type: bottleneck, inner: 256, outer: 1024, first: 1, repeat: 5}
  - {name: layer4.0, type: widening, inner: 512, outer: 2048}
  - {name: layer4, type: bottleneck, inner: 512, outer: 2048, first: 1, repeat: 2}
  - {name: avgpool, type: global_avg_pool}
  - {name: flatten, type: flatten}
  - {name: fc, type: linear, out_features: 1000}
