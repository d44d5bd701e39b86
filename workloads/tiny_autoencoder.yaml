# MLPerf Tiny's anomaly detection: a dense autoencoder of five frames of 128 mel bands.
version: 1
name: tiny_autoencoder
input: [640]
blocks:
  dense:
    parameters: {features: 128}
    layers:
      - {name: fc, type: linear, out_features: $features}
      - {name: bn, type: batch_norm, eps: 1e-3, momentum: 0.01}
      - {name: relu, type: relu}
layers:
  - {name: encoder, type: dense, repeat: 4}
  - {name: code, type: dense, features: 8}
  - {name: decoder, type: dense, repeat: 4}
  - {name: out, type: linear, out_features: 640}
  - {name: loss, type: loss, kind: mse}
