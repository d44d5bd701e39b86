"""`mapping.search=edp` against the better of plain and automatic replication, both with packing."""

import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.measure import Run, heading, row, run

# ViT-B/16 on 224 x 224 pixels, with the mean of its tokens in place of a class token.
VIT = """name: vit_base
input: [3, 224, 224]
blocks:
  encoder:
    layers:
      - {name: norm1, type: layer_norm}
      - {name: attention, type: attention, heads: 12}
      - {name: add1, type: add, inputs: [attention, input]}
      - {name: norm2, type: layer_norm}
      - {name: expand, type: linear, out_features: 3072}
      - {name: gelu, type: gelu}
      - {name: reduce, type: linear, out_features: 768}
      - {name: add2, type: add, inputs: [reduce, add1]}
layers:
  - {name: patches, type: conv2d, out_channels: 768, kernel: 16, stride: 16}
  - {type: reshape, shape: [768, 196]}
  - {type: transpose, order: [1, 0]}
  - {name: positions, type: position_embedding}
  - {name: layer, type: encoder, repeat: 12}
  - {name: norm, type: layer_norm}
  - {type: transpose, order: [1, 0]}
  - {type: reshape, shape: [768, 14, 14]}
  - {type: global_avg_pool}
  - {type: flatten}
  - {name: head, type: linear, out_features: 1000}
"""
PACKED = "--batch 1 --set mapping.pack_groups=true"


def product_of(result: Run) -> float:
    return float(result.report["total"]["energy_j"] * result.report["total"]["latency_s"])


def costs_of(result: Run) -> str:
    total = result.report["total"]
    return f"{total['latency_s'] * 1e6:.0f} µs, {total['energy_j'] * 1e6:.0f} µJ"


def compare(workload: str) -> float:
    tiles = 2 * run("pcm_inference", workload, PACKED).report["total"]["tiles"]
    plain, copied, found = (
        run("pcm_inference", workload, f"{PACKED} --set chip.tiles={tiles} --set mapping.{rule}")
        for rule in ("replication=none", "replication=auto", "search=edp")
    )
    gain = min(product_of(plain), product_of(copied)) / product_of(found)
    row(
        found.report["workload"],
        tiles,
        *map(costs_of, (plain, copied, found)),
        f"{gain:.2f}",
        f"{found.cpu_seconds:.0f} s",
        f"{found.mebibytes:.0f} MiB",
    )
    return gain


def main() -> None:
    heading("network", "tiles", "plain", "`auto`", "search", "gain", "CPU time", "memory")
    with tempfile.TemporaryDirectory() as folder:
        vit = Path(folder, "vit_base.yaml")
        vit.write_text(VIT)
        workloads = ["resnet", "resnet50", "mobilenet_v2", "bert_base", str(vit)]
        gains = [compare(workload) for workload in workloads]
    print(f"\nGeometric mean of the gains: {geometric_mean(gains):.2f}")
