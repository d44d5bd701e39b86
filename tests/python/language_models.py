"""Tiny language models as Hugging Face folders, made without transformers."""

import json

import numpy as np

FAMILIES = ["gpt2", "llama", "mistral", "qwen2", "mixtral"]
VOCABULARY, WIDTH, INNER = 50, 24, 20
# The network of tiny_config("mixtral").
DECODER = """
input: [1]
context: 64
blocks:
  decoder:
    layers:
      - {name: norm1, type: rms_norm, eps: 1e-5}
      - {name: attention, type: attention, heads: 4, key_heads: 2, head_dim: 8, window: 5,
         cache: true, bias: false, rotary_base: 100, rope_scaling: {rope_type: linear, factor: 2}}
      - {name: add1, type: add, inputs: [attention, input]}
      - {name: norm2, type: rms_norm, eps: 1e-5}
      - {name: moe, type: experts, experts: 4, chosen: 2, hidden_size: 20}
      - {name: add2, type: add, inputs: [moe, add1]}
layers:
  - {name: tokens, type: embedding, num_embeddings: 50, embedding_dim: 24}
  - {name: layer, type: decoder, repeat: 2}
  - {name: norm, type: rms_norm, eps: 1e-5}
  - {name: head, type: linear, out_features: 50, bias: false}
"""


def tiny_config(family, **fields):
    config = {"model_type": family, "vocab_size": VOCABULARY, "initializer_range": 0.3}
    if family == "gpt2":
        return config | {"n_embd": WIDTH, "n_layer": 2, "n_head": 4, "n_positions": 64} | fields
    config |= {"hidden_size": WIDTH, "intermediate_size": INNER, "num_hidden_layers": 2}
    config |= {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 64}
    if family == "mixtral":
        config |= {"num_local_experts": 4, "head_dim": 8, "sliding_window": 5, "rope_theta": 100}
        config |= {"rope_scaling": {"type": "linear", "factor": 2}}
    return config | fields


def safetensors_bytes(tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in tensors.items():
        kind = f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def write_model(sim, config, tensors=None, name="model.d"):
    """Each field is on a line of its own, the first on line 2."""
    folder = sim.folder / name
    folder.mkdir(exist_ok=True)
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in config.items()]
    (folder / "config.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    if tensors is not None:
        (folder / "model.safetensors").write_bytes(safetensors_bytes(tensors))
    return folder


def drawn_tensors(sim, config):
    """Random weights for a config, under their names in a checkpoint."""
    sim.report("ideal", write_model(sim, config), "--mode functional --prompt 1 --save-weights w")
    return {file.stem: np.load(file) for file in sorted((sim.folder / "w").glob("*.npy"))}


def prompts(sequences, positions):
    return np.random.default_rng(0).integers(0, VOCABULARY, (sequences, positions))
