"""Crosstile as a whole process against aihwkit's loop alone, each on one thread."""

import gzip
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from aihwkit.nn import AnalogLinear
from aihwkit.optim import AnalogSGD
from aihwkit.simulator import presets
from aihwkit.simulator.configs import InferenceRPUConfig, TorchInferenceRPUConfig

from benchmarks.measure import FASHION, ONE_EPOCH, heading, row, run

VECTORS = 16_384
BATCH = 256
SAMPLES = 19_200


def seconds_of(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peer_inference(rpu_config: Any, weight: Any, inputs: Any) -> float:
    layer = AnalogLinear(512, 512, bias=False, rpu_config=rpu_config).eval()
    layer.set_weights(torch.from_numpy(weight))

    def work() -> None:
        with torch.no_grad():
            for batch in torch.from_numpy(inputs).split(BATCH):
                layer(batch)

    return min(seconds_of(work) for _ in range(3))


def compare_inference() -> tuple[float, float]:
    random = np.random.default_rng(0)
    weight = random.uniform(-0.04, 0.04, (512, 512)).astype(np.float32)
    inputs = random.uniform(-1, 1, (VECTORS, 512)).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/w.npy", weight)
        np.save(f"{folder}/x.npy", inputs)
        layer = "{type: linear, out_features: 512, bias: false, weight: w.npy}"
        Path(folder, "tile.yaml").write_text(f"input: [512]\nlayers: [{layer}]\n")
        options = f"--mode functional --input {folder}/x.npy --batch {BATCH}"
        ours = run("ideal", f"{folder}/tile.yaml", f"{options} --set forward.is_perfect=false", 3)
    kinds = (InferenceRPUConfig, TorchInferenceRPUConfig)
    return ours.seconds, min(peer_inference(kind(), weight, inputs) for kind in kinds)


def read_idx(name: str, header: int) -> Any:
    data = gzip.decompress(Path(FASHION, name).read_bytes())
    return torch.from_numpy(np.frombuffer(data, np.uint8, offset=header).copy())


def peer_training(rpu_config: Any) -> float:
    images = read_idx("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)[:SAMPLES] / 255
    labels = read_idx("train-labels-idx1-ubyte.gz", 8)[:SAMPLES].long()
    rpu_config.mapping.weight_scaling_omega = 0.0
    rpu_config.backward.bound_management = type(rpu_config.backward.bound_management).NONE
    first, second, third = (
        AnalogLinear(inputs, outputs, rpu_config=rpu_config)
        for inputs, outputs in [(784, 256), (256, 128), (128, 10)]
    )
    model = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.ReLU(), third)
    optimizer = AnalogSGD(model.parameters(), lr=0.1)
    optimizer.regroup_param_groups(model)

    def work() -> None:
        for batch in torch.randperm(SAMPLES).split(64):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimizer.step()

    return seconds_of(work)


def main() -> None:
    torch.set_num_threads(1)
    heading("work", "Crosstile", "aihwkit", "ratio")

    def show(work: str, ours: float, theirs: float) -> None:
        row(work, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×")

    show(f"noisy reads of a 512 × 512 tile, {VECTORS:,} vectors", *compare_inference())
    for config, preset in [
        ("analog_sgd", presets.EcRamPreset),
        ("tiki_taka", presets.TikiTakaEcRamPreset),
        ("ttv2", presets.TTv2EcRamPreset),
    ]:
        ours = run(config, "mlp", f"{ONE_EPOCH} --samples {SAMPLES}").seconds
        show(f"`{config}` on `mlp`, {SAMPLES:,} samples", ours, peer_training(preset()))
