"""Writes the folders beside this file. It needs what `scripts/test --torch` installs."""

import random
import sys
from pathlib import Path

import onnx
import torch
import yaml

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "python"))

from hugging_face_networks import hugging_face_network  # noqa: E402
from torch_networks import BuiltIn, Network, random_network, write_case  # noqa: E402


class Multihead(Network):
    shape, is_padded = (10, 48), True

    def __init__(self):
        super().__init__()
        self.mixer = BuiltIn(random.Random(0), 48, heads=3, is_causal=True)

    def forward(self, x, real):
        return self.mixer(x, real)

    def describe(self, add):
        self.mixer.describe(add, "x", add.mask("real"))


def slim(folder):
    """Drops the YAML's weights, since it serves for costs, and the exporters' stack traces."""
    workload = yaml.safe_load((folder / "net.yaml").read_text())
    for layer in workload["layers"]:
        for key in [key for key, value in layer.items() if str(value).endswith(".npy")]:
            (folder / layer.pop(key)).unlink()
    text = yaml.safe_dump(workload, sort_keys=False, default_flow_style=None)
    (folder / "net.yaml").write_text(text)
    for file in folder.glob("*.onnx"):
        model = onnx.load(file)
        graph = model.graph
        del graph.value_info[:]
        for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
            part.ClearField("metadata_props")
            part.ClearField("doc_string")
        onnx.save(model, file)


torch.manual_seed(0)
networks = {"multihead": Multihead().unsettled(), "gru": random_network("recurrent", 2)}
for name in ("bert_eager", "gpt2_sdpa", "llama_eager", "llama_sdpa", "vit_sdpa"):
    is_padded = name not in ("llama_sdpa", "vit_sdpa")
    networks[name] = hugging_face_network(*name.split("_"), is_padded)
for name, network in networks.items():
    write_case(network, HERE / name)
    slim(HERE / name)
