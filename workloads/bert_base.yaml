# BERT-base on 128 token ids, up to its pooled output.
version: 1
name: bert_base
input: [128]
blocks:
  encoder:
    layers:
      - {name: query, type: linear, out_features: 768}
      - {name: key, type: linear, inputs: [input], out_features: 768}
      - {name: value, type: linear, inputs: [input], out_features: 768}
      - {name: attention, type: attention, inputs: [query, key, value], heads: 12}
      - {name: project, type: linear, out_features: 768}
      - {name: add1, type: add, inputs: [project, input]}
      - {name: norm1, type: layer_norm, eps: 1e-12}
      - {name: expand, type: linear, out_features: 3072}
      - {name: gelu, type: gelu}
      - {name: reduce, type: linear, out_features: 768}
      - {name: add2, type: add, inputs: [reduce, norm1]}
      - {name: norm2, type: layer_norm, eps: 1e-12}
layers:
  - {name: words, type: embedding, num_embeddings: 30522, embedding_dim: 768}
  - {name: positions, type: position_embedding}
  - {name: norm, type: layer_norm, eps: 1e-12}
  - {name: layer, type: encoder, repeat: 12}
  - {name: first_token, type: slice, axis: 0, index: 0}
  - {name: pooler, type: linear, out_features: 768}
  - {name: tanh, type: tanh}
