"""Noisy inference and training beside aihwkit, each on one thread."""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import NOISY, ONE_EPOCH, ONE_THREAD, children_cpu_seconds, heading, row, run

VECTORS = 16_384
IMAGES = 16
ROUNDS = 3  # of both sides in turn, since a shared machine's speed drifts
# A whole epoch has 60,000, which in the last row would take aihwkit over an hour.
EPOCHS = [
    ("analog_sgd", "mlp", 60_000),
    ("tiki_taka", "mlp", 60_000),
    ("ttv2", "mlp", 60_000),
    ("analog_sgd", "lenet5", 60_000),
    ("tiki_taka", "lenet5", 60_000),
    ("ttv2", "lenet5", 3200),
]


def run_aihwkit(*words: object) -> tuple[dict[str, Any], float]:
    """Its figures, and the CPU time of the whole process."""
    start = children_cpu_seconds()
    command = [sys.executable, "-m", "benchmarks.aihwkit_side", *map(str, words)]
    printed = subprocess.check_output(command, env=os.environ | ONE_THREAD)
    return json.loads(printed.splitlines()[-1]), children_cpu_seconds() - start


def compare_inference(folder: str) -> None:
    heading("noisy inference", "Crosstile", "aihwkit's C++ tile", "its torch tile", "ratio")
    random = np.random.default_rng(0)
    np.save(f"{folder}/w.npy", random.uniform(-0.04, 0.04, (512, 512)).astype(np.float32))
    layer = "{type: linear, out_features: 512, bias: false, weight: w.npy}"
    Path(folder, "tile.yaml").write_text(f"input: [512]\nlayers: [{layer}]\n")
    for work, name, workload, shape, batch in [
        (
            f"512 × 512 tile, {VECTORS:,} vectors",
            "tile",
            f"{folder}/tile.yaml",
            (VECTORS, 512),
            256,
        ),
        (f"ResNet-18, {IMAGES} images", "resnet", "resnet", (IMAGES, 3, 224, 224), 4),
    ]:
        np.save(f"{folder}/x.npy", random.uniform(-1, 1, shape).astype(np.float32))
        options = f"{NOISY} --input {folder}/x.npy --batch {batch}"
        ours, theirs = math.inf, {"C++": math.inf, "torch": math.inf}
        for _ in range(ROUNDS):
            ours = min(ours, run("ideal", workload, options, 3).cpu_seconds)
            latest, _ = run_aihwkit("infer", name, folder, batch)
            theirs = {tile: min(seconds, latest[tile]) for tile, seconds in theirs.items()}
        times = (f"{seconds:.3g} s" for seconds in (ours, theirs["C++"], theirs["torch"]))
        row(work, *times, f"{min(theirs.values()) / ours:.1f}×")


def compare_training() -> None:
    heading(
        "training", "samples", "Crosstile", "aihwkit", "ratio", "without its imports", "accuracies"
    )
    for config, workload, samples in EPOCHS:
        ours = run(config, workload, f"{ONE_EPOCH} --samples {samples}")
        theirs, whole = run_aihwkit("train", config, workload, samples)
        row(
            f"`{config}` on `{workload}`",
            f"{samples:,}",
            f"{ours.cpu_seconds:.1f} s",
            f"{whole:.1f} s",
            f"{whole / ours.cpu_seconds:.1f}×",
            f"{theirs['seconds'] / ours.cpu_seconds:.1f}×",
            f"{ours.report['total']['accuracy']:.2f}, {theirs['accuracy']:.2f}",
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare_inference(folder)
    print()
    compare_training()
