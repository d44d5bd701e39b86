"""aihwkit's side of a comparison, as a process of its own. It prints its figures as JSON."""

import gzip
import itertools
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from aihwkit.nn.conversion import convert_to_analog
from aihwkit.optim import AnalogSGD
from aihwkit.simulator import presets
from aihwkit.simulator.configs import InferenceRPUConfig, TorchInferenceRPUConfig
from torch import nn

from benchmarks.measure import FASHION

LEARNING_RATE = 0.1
PRESETS = {
    "analog_sgd": presets.EcRamPreset,
    "tiki_taka": presets.TikiTakaEcRamPreset,
    "ttv2": presets.TTv2EcRamPreset,
}


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        stride = channels // inputs
        self.branch = nn.Sequential(
            *normed_convolution(inputs, channels, 3, stride),
            nn.ReLU(),
            *normed_convolution(channels, channels, 3, 1),
        )
        shortcut = normed_convolution(inputs, channels, 1, stride) if stride > 1 else []
        self.shortcut = nn.Sequential(*shortcut)

    def forward(self, x: Any) -> Any:
        return torch.relu(self.branch(x) + self.shortcut(x))


def normed_convolution(inputs: int, outputs: int, kernel: int, stride: int) -> list[Any]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


def network(name: str) -> Any:
    if name == "resnet32_cifar":
        widths = [16] * 6 + [32] * 5 + [64] * 5
        return nn.Sequential(
            *(*normed_convolution(3, 16, 3, 1), nn.ReLU()),
            *(BasicBlock(*pair) for pair in itertools.pairwise(widths)),
            *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)),
        )
    if name == "mlp":
        hidden = [nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU()]
        return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(128, 10))
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )


def on_tiles(model: Any, rpu_config: Any) -> Any:
    rpu_config.mapping.max_input_size = rpu_config.mapping.max_output_size = 512
    rpu_config.mapping.weight_scaling_omega = 0.0
    rpu_config.mapping.learn_out_scaling = False
    return convert_to_analog(model, rpu_config)


def read_split(name: str, samples: int, folder: str = FASHION) -> tuple[Any, Any]:
    def read(kind: str, header: int) -> Any:
        data = gzip.decompress(Path(folder, f"{name}-{kind}-ubyte.gz").read_bytes())
        return torch.from_numpy(np.frombuffer(data, np.uint8, offset=header).copy())

    if folder != FASHION:
        images, labels = (torch.from_numpy(np.load(f"{folder}/{name}_{x}.npy")) for x in "xy")
        return images[:samples] / 255, labels[:samples].long()
    images = read("images-idx3", 16).reshape(-1, 1, 28, 28)[:samples] / 255
    return images, read("labels-idx1", 8)[:samples].long()


def train(config: str, workload: str, folder: str, samples: str, size: str) -> dict[str, float]:
    """What `--epochs 1 --samples N` does: read the data, train on it once, and test."""
    start = time.process_time()
    images, labels = read_split("train", int(samples), folder)
    rpu_config = PRESETS[config]()
    rpu_config.backward.bound_management = type(rpu_config.backward.bound_management).NONE
    if config == "tiki_taka":  # this release has no `scale_fast_lr`, which our config sets
        rpu_config.device.fast_lr *= LEARNING_RATE
    model = on_tiles(network(workload), rpu_config)
    optimizer = AnalogSGD(model.parameters(), lr=LEARNING_RATE)
    optimizer.regroup_param_groups(model)
    for batch in torch.randperm(len(labels)).split(int(size)):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
        optimizer.step()
    images, labels = read_split("t10k" if folder == FASHION else "test", int(samples), folder)
    with torch.no_grad():
        guesses = torch.cat([model.eval()(batch).argmax(1) for batch in images.split(int(size))])
    accuracy = float((guesses == labels).float().mean())
    return {"seconds": time.process_time() - start, "accuracy": accuracy}


def infer(workload: str, folder: str, batch: str) -> dict[str, float]:
    """The best time of the loop alone, for each kind of tile."""
    inputs = torch.from_numpy(np.load(f"{folder}/x.npy"))
    if workload == "tile":
        model = nn.Linear(512, 512, bias=False)
        model.weight.data = torch.from_numpy(np.load(f"{folder}/w.npy"))
    else:
        from torchvision.models import resnet18

        model = resnet18()
    times: dict[str, float] = {}
    for name, kind in (("C++", InferenceRPUConfig), ("torch", TorchInferenceRPUConfig)):
        analog = on_tiles(nn.Sequential(model), kind()).eval()
        for _ in range(5 if workload == "tile" else 2):
            start = time.process_time()
            with torch.no_grad():
                for part in inputs.split(int(batch)):
                    analog(part)
            times[name] = min(times.get(name, np.inf), time.process_time() - start)
    return times


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(json.dumps(train(*sys.argv[2:]) if sys.argv[1] == "train" else infer(*sys.argv[2:])))
