"""The networks on which the assumed rates are measured and checked, with their weights and data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import skimage
import yaml
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from benchmarks.measure import FASHION, ROOT

Layer = dict[str, Any]

PHOTOS = ["astronaut", "chelsea", "coffee", "rocket"]
TEXT = Path("/usr/share/common-licenses/Apache-2.0")
TOKENS = 128
PASSAGES = 2
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BERT_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "project": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "reduce": "output.dense",
    "norm2": "output.LayerNorm",
}
DISTILBERT_NAMES = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "project": "attention.out_lin",
    "norm1": "sa_layer_norm",
    "expand": "ffn.lin1",
    "reduce": "ffn.lin2",
    "norm2": "output_layer_norm",
}


@dataclass
class Network:
    name: str
    workload: str
    values: str  # the options that only a functional run takes
    batch: int


def layer(kind: str, name: str | None = None, **keys: object) -> Layer:
    return {"type": kind, **({"name": name} if name else {}), **keys}


def write_workload(folder: Path, name: str, shape: list[int], layers: list[Layer]) -> str:
    file = folder / f"{name}.yaml"
    file.write_text(yaml.safe_dump({"name": name, "input": shape, "layers": layers}))
    return str(file)


def encoder(depth: int, width: int, heads: int, source: str) -> list[Layer]:
    """BERT's blocks, after the layer named `source`."""
    layers = []
    for index in range(depth):
        qkv = [f"{index}.{name}" for name in ("query", "key", "value")]
        layers += [layer("linear", name, inputs=[source], out_features=width) for name in qkv]
        layers += [
            layer("attention", inputs=qkv, heads=heads),
            layer("linear", f"{index}.project", out_features=width),
            layer("add", inputs=[f"{index}.project", source]),
            layer("layer_norm", f"{index}.norm1", eps=1e-12),
            layer("linear", f"{index}.expand", out_features=4 * width),
            layer("gelu"),
            layer("linear", f"{index}.reduce", out_features=width),
            layer("add", inputs=[f"{index}.reduce", f"{index}.norm1"]),
            layer("layer_norm", f"{index}.norm2", eps=1e-12),
        ]
        source = f"{index}.norm2"
    return layers


def on_fashion(name: str, workload: str) -> Network:
    return Network(name, workload, f"--dataset {FASHION} --epochs 1 --samples 2560", batch=32)


def small_cnn(folder: Path, name: str, stages: list[tuple[int, int]]) -> Network:
    """Each stage is a 3 x 3 convolution of (channels, stride), a batch norm and a ReLU."""
    layers = []
    for channels, stride in stages:
        convolution = layer("conv2d", out_channels=channels, kernel=3, stride=stride, padding=1)
        layers += [convolution, layer("batch_norm"), layer("relu")]
    layers += [layer("global_avg_pool"), layer("flatten"), layer("linear", out_features=10)]
    return on_fashion(name, write_workload(folder, name, [1, 28, 28], layers))


def small_resnet(folder: Path) -> Network:
    """MLPerf Tiny's ResNet-8, on grey images that its first layer halves."""
    workload = yaml.safe_load((ROOT / "workloads/tiny_resnet8.yaml").read_text())
    workload["input"] = [1, 28, 28]
    workload["layers"][0]["stride"] = 2
    file = folder / "resnet8.yaml"
    file.write_text(yaml.safe_dump(workload))
    return on_fashion("resnet8", str(file))


def small_transformer(folder: Path, name: str, tokens: int, depth: int, width: int) -> Network:
    """Its tokens are strips of the image."""
    layers = [
        layer("reshape", shape=[tokens, 784 // tokens]),
        layer("linear", out_features=width),
        layer("position_embedding", "positions"),
        *encoder(depth, width, 4, "positions"),
        layer("mean", axis=0),
        layer("linear", out_features=10),
    ]
    return on_fashion(name, write_workload(folder, name, [784], layers))


def pretrained(folder: Path, name: str, workload: str, weights: Any, samples: Any) -> Network:
    (folder / name).mkdir()
    for key, values in weights.items():
        np.save(folder / name / f"{key}.npy", values)
    np.save(folder / f"{name}.npy", samples.astype(np.float32))
    values = f"--weights {folder / name} --input {folder / name}.npy"
    return Network(name, workload, values, batch=len(samples))


def resnet(folder: Path, name: str, workload: str) -> Network:
    stored = load_file(hf_hub_download(f"timm/{name}.a1_in1k", "model.safetensors"))
    weights = {key: values for key, values in stored.items() if "num_batches" not in key}
    photos = [skimage.transform.resize(getattr(skimage.data, x)(), (224, 224)) for x in PHOTOS]
    images = (np.array(photos) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return pretrained(folder, name, workload, weights, images.transpose(0, 3, 1, 2).copy())


def text_encoder(folder: Path, name: str, model: str, stack: str, names: dict[str, str]) -> Network:
    """Six blocks of twelve heads, on BERT's vocabulary. `stack` starts its blocks' names."""
    stored = load_file(hf_hub_download(model, "model.safetensors"))
    stored = {key.removeprefix("distilbert."): values for key, values in stored.items()}
    words = stored["embeddings.word_embeddings.weight"]
    positions = stored["embeddings.position_embeddings.weight"][:TOKENS]
    if (segments := stored.get("embeddings.token_type_embeddings.weight")) is not None:
        positions = positions + segments[0]
    sources = {"norm": "embeddings.LayerNorm"} | {
        f"{index}.{ours}": f"{stack}.{index}.{theirs}"
        for index in range(6)
        for ours, theirs in names.items()
    }
    weights = {"words.weight": words, "positions.weight": positions} | {
        f"{ours}.{part}": stored[f"{theirs}.{part}"]
        for ours, theirs in sources.items()
        for part in ("weight", "bias")
    }
    layers = [
        layer("embedding", "words", num_embeddings=len(words), embedding_dim=words.shape[1]),
        layer("position_embedding", "positions"),
        layer("layer_norm", "norm", eps=1e-12),
        *encoder(6, words.shape[1], 12, "norm"),
    ]
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.enable_truncation(TOKENS)
    first = tokenizer.encode(TEXT.read_text())
    ids = np.array([each.ids for each in [first, *first.overflowing][:PASSAGES]])
    return pretrained(folder, name, write_workload(folder, name, [TOKENS], layers), weights, ids)


def for_inference(folder: Path) -> tuple[dict[str, list[Network]], list[Network]]:
    """Those that set the rates of each kind of layer, and those that check them."""
    distilbert = "distilbert/distilbert-base-uncased"
    return {
        "convolution": [resnet(folder, "resnet18", "resnet")],
        "sequence": [text_encoder(folder, "minilm", MINILM, "encoder.layer", BERT_NAMES)],
    }, [
        resnet(folder, "resnet50", "resnet50"),
        text_encoder(folder, "distilbert", distilbert, "transformer.layer", DISTILBERT_NAMES),
    ]


def for_training(folder: Path) -> tuple[dict[str, list[Network]], list[Network]]:
    return {
        "convolution": [
            on_fashion("lenet5", "lenet5"),
            small_cnn(folder, "cnn3", [(16, 2), (32, 2), (64, 2)]),
            small_cnn(folder, "cnn4", [(24, 2), (48, 2), (48, 1), (96, 2)]),
        ],
        "sequence": [small_transformer(folder, "transformer32", tokens=14, depth=2, width=32)],
    }, [
        small_resnet(folder),
        small_transformer(folder, "transformer64", tokens=7, depth=3, width=64),
    ]
