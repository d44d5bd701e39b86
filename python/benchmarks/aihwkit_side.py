"""aihwkit's side of a comparison, as a process of its own. It prints its figures as JSON."""

import gzip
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


def network(name: str) -> Any:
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


def read_split(name: str, samples: int) -> tuple[Any, Any]:
    def read(kind: str, header: int) -> Any:
        data = gzip.decompress(Path(FASHION, f"{name}-{kind}-ubyte.gz").read_bytes())
        return torch.from_numpy(np.frombuffer(data, np.uint8, offset=header).copy())

    images = read("images-idx3", 16).reshape(-1, 1, 28, 28)[:samples] / 255
    return images, read("labels-idx1", 8)[:samples].long()


def train(config: str, workload: str, samples: int) -> dict[str, float]:
    """What `--epochs 1 --samples N` does: read the data, train on it once, and test."""
    start = time.process_time()
    images, labels = read_split("train", samples)
    rpu_config = PRESETS[config]()
    rpu_config.backward.bound_management = type(rpu_config.backward.bound_management).NONE
    if config == "tiki_taka":  # this release has no `scale_fast_lr`, which our config sets
        rpu_config.device.fast_lr *= LEARNING_RATE
    model = on_tiles(network(workload), rpu_config)
    optimizer = AnalogSGD(model.parameters(), lr=LEARNING_RATE)
    optimizer.regroup_param_groups(model)
    for batch in torch.randperm(len(labels)).split(64):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
        optimizer.step()
    images, labels = read_split("t10k", samples)
    with torch.no_grad():
        guesses = torch.cat([model.eval()(batch).argmax(1) for batch in images.split(64)])
    accuracy = float((guesses == labels).float().mean())
    return {"seconds": time.process_time() - start, "accuracy": accuracy}


def infer(workload: str, folder: str, batch: int) -> dict[str, float]:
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
        for _ in range(3):
            start = time.process_time()
            with torch.no_grad():
                for part in inputs.split(batch):
                    analog(part)
            times[name] = min(times.get(name, np.inf), time.process_time() - start)
    return times


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    task, first, second, count = sys.argv[1:]
    print(json.dumps((train if task == "train" else infer)(first, second, int(count))))
