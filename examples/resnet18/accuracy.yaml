# ADC bits against tile size, with values. First run: prepare.py /tmp/resnet18
version: 1
config: chip.yaml
workload: /tmp/resnet18/resnet18.onnx
options:
  mode: functional
  input: /tmp/resnet18/images.npy
  target: /tmp/resnet18/classes.npy
grid:
  adc.bits: [6, 7, 8, 9, 10]
linked:
  tile.rows: [128, 256, 512, 1024]
  tile.columns: [128, 256, 512, 1024]
