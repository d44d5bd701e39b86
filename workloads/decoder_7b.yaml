# One token through a decoder of 7 billion weights: 34 layers with the widths of Llama 2 7B.
# Attention keeps a cache, so --prompt and --generate give it a sequence.
version: 1
name: decoder_7b
input: [1]
blocks:
  decoder:
    layers:
      - {name: norm1, type: rms_norm}
      - {name: attention, type: attention, heads: 32, cache: true, rotary_base: 10000, bias: false}
      - {name: add1, type: add, inputs: [attention, input]}
      - {name: norm2, type: rms_norm}
      - {name: gate, type: linear, out_features: 11008, bias: false}
      - {name: silu, type: silu}
      - {name: up, type: linear, inputs: [norm2], out_features: 11008, bias: false}
      - {name: gated, type: multiply, inputs: [silu, up]}
      - {name: down, type: linear, out_features: 4096, bias: false}
      - {name: add2, type: add, inputs: [down, add1]}
layers:
  - {name: tokens, type: embedding, num_embeddings: 32000, embedding_dim: 4096}
  - {name: layer, type: decoder, repeat: 34}
  - {name: norm, type: rms_norm}
  - {name: head, type: linear, out_features: 32000, bias: false}
