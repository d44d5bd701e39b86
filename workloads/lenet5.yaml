# LeNet-5 on 28 x 28 images, with ReLU and max pooling.
version: 1
name: lenet5
input: [1, 28, 28]
batch: 64
layers:
  - {name: conv1, type: conv2d, out_channels: 6, kernel: 5, padding: 2}
  - {name: relu1, type: relu}
  - {name: pool1, type: max_pool2d, kernel: 2}
  - {name: conv2, type: conv2d, out_channels: 16, kernel: 5}
  - {name: relu2, type: relu}
  - {name: pool2, type: max_pool2d, kernel: 2}
  - {name: flatten, type: flatten}
  - {name: fc1, type: linear, out_features: 120}
  - {name: relu3, type: relu}
  - {name: fc2, type: linear, out_features: 84}
  - {name: relu4, type: relu}
  - {name: fc3, type: linear, out_features: 10}
