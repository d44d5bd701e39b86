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

from benchmarks.measure import FASHION, NOISY, ONE_THREAD, children_cpu_seconds, heading, row, run

VECTORS = 16_384
IMAGES = 16
# Each side counts with its best of so many runs in turn, since a shared machine's speed drifts.
ROUNDS = {"tile": 5, "resnet": 1, "training": 3}
# Samples and batch. A whole epoch of `ttv2` on `lenet5` would take aihwkit over an hour.
EPOCHS = [
    ("tiki_taka", "lenet5", 12_800, 64),
    ("tiki_taka", "resnet32_cifar", 128, 32),
    ("analog_sgd", "lenet5", 6400, 64),
    ("tiki_taka", "mlp", 12_800, 64),
    ("ttv2", "mlp", 3200, 64),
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
        for _ in range(ROUNDS[name]):
            ours = min(ours, run("ideal", workload, options, 3).cpu_seconds)
            latest, _ = run_aihwkit("infer", name, folder, batch)
            theirs = {tile: min(seconds, latest[tile]) for tile, seconds in theirs.items()}
        times = (f"{seconds:.3g} s" for seconds in (ours, theirs["C++"], theirs["torch"]))
        row(work, *times, f"{min(theirs.values()) / ours:.1f}×")


def write_random_images(folder: str) -> None:
    """Of CIFAR-10's shapes. There are few to test on, so that the time is that of training."""
    random = np.random.default_rng(0)
    for name, count in (("train", 1024), ("test", 8)):
        np.save(f"{folder}/{name}_x.npy", random.integers(0, 256, (count, 3, 32, 32), np.uint8))
        np.save(f"{folder}/{name}_y.npy", random.integers(0, 10, count))


def compare_training(folder: str) -> None:
    heading(
        "training", "samples", "Crosstile", "aihwkit", "ratio", "without its imports", "accuracies"
    )
    write_random_images(folder)
    for config, workload, samples, batch in EPOCHS:
        data = folder if "cifar" in workload else FASHION
        options = f"--mode functional --dataset {data} --epochs 1 --samples {samples}"
        rounds = [
            (
                run(config, workload, f"{options} --batch {batch}"),
                run_aihwkit("train", config, workload, data, samples, batch),
            )
            for _ in range(ROUNDS["training"])
        ]
        ours = min((own for own, _ in rounds), key=lambda own: own.cpu_seconds)
        theirs, whole = min((other for _, other in rounds), key=lambda other: other[0]["seconds"])
        accuracies = f"{ours.report['total']['accuracy']:.2f}, {theirs['accuracy']:.2f}"
        row(
            f"`{config}` on `{workload}`",
            f"{samples:,}",
            f"{ours.cpu_seconds:.1f} s",
            f"{whole:.1f} s",
            f"{whole / ours.cpu_seconds:.1f}×",
            f"{theirs['seconds'] / ours.cpu_seconds:.1f}×",
            accuracies if data == FASHION else "",
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare_inference(folder)
        print()
        compare_training(folder)
