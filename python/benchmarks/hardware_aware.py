"""Hardware-aware training of a CNN on Fashion-MNIST, beside aihwkit at the same settings."""

import copy
import tempfile
import time
from pathlib import Path
from typing import Any

import crosstile
import numpy as np
import torch
from aihwkit.inference import PCMLikeNoiseModel
from aihwkit.nn.conversion import convert_to_analog
from aihwkit.optim import AnalogSGD
from aihwkit.simulator import configs as kit
from torch import nn

from benchmarks.aihwkit_side import read_split
from benchmarks.measure import FASHION, heading, row, run

NOISE = 5  # times the programming noise of the standard PCM
TIMES = {"at once": 0, "after a day": 86_400, "after a year": 31_557_600}
PROGRAMMINGS = 5
BATCH, RATE, MOMENTUM = 64, 0.02, 0.9
CHIP = (
    f"--mode functional --dataset {FASHION} --batch {BATCH} --set device.prog_noise_scale={NOISE}"
)
# aihwkit can neither train on the device model itself nor ramp its noise. So both add normal
# noise, of about the devices' mean deviation.
STD_DEV = 0.03 * NOISE
LIKE_AIHWKIT = f"--set modifier.type=add_normal --set modifier.std_dev={STD_DEV}"
LIKE_AIHWKIT += " --set modifier.ramp_steps=0"


def train_one_epoch(model: Any, optimizer: Any) -> None:
    images, labels = read_split("train", 60_000)
    model.train()
    for batch in torch.randperm(len(labels)).split(BATCH):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
        optimizer.step()


def accuracy_of(model: Any) -> float:
    images, labels = read_split("t10k", 10_000)
    with torch.no_grad():
        guesses = torch.cat([model.eval()(batch).argmax(1) for batch in images.split(250)])
    return float((guesses == labels).float().mean())


def pretrained() -> Any:
    model = nn.Sequential(
        *(nn.Conv2d(1, 8, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 10)),
    )
    for rate in (2 * RATE, RATE / 2):
        train_one_epoch(model, torch.optim.SGD(model.parameters(), rate, MOMENTUM))
    return model


def in_aihwkit(model: Any) -> Any:
    """With the settings of hardware_aware.yaml, on its C++ tiles, the quicker kind here."""
    config = kit.InferenceRPUConfig(noise_model=PCMLikeNoiseModel(prog_noise_scale=NOISE))
    config.mapping = kit.MappingParameter(
        weight_scaling_omega=1.0,
        weight_scaling_columnwise=True,
        learn_out_scaling=True,
        out_scaling_columnwise=True,
    )
    config.modifier = kit.WeightModifierParameter(STD_DEV, type=kit.WeightModifierType.ADD_NORMAL)
    config.clip = kit.WeightClipParameter(type=kit.WeightClipType.LAYER_GAUSSIAN, sigma=2.5)
    config.remap.type = kit.WeightRemapType.CHANNELWISE_SYMMETRIC
    config.pre_post.input_range.enable = True
    return convert_to_analog(copy.deepcopy(model), config)


def train_in_aihwkit(model: Any) -> float:
    """The CPU seconds to read the data, train, program and test, which is what our run does."""
    start = time.process_time()
    train_one_epoch(model, AnalogSGD(model.parameters(), lr=RATE, momentum=MOMENTUM))
    model.eval().drift_analog_weights(0.0)
    accuracy_of(model)
    return time.process_time() - start


def their_accuracies(model: Any) -> list[tuple[float, float]]:
    found = []
    for _ in range(PROGRAMMINGS):
        model.program_analog_weights()
        for seconds in TIMES.values():
            model.drift_analog_weights(seconds)
            found.append(accuracy_of(model))
    table: Any = np.reshape(found, (PROGRAMMINGS, len(TIMES)))
    return list(zip(table.mean(0), table.std(0, ddof=1), strict=True))


def our_accuracies(workload: str, options: str = "") -> list[tuple[float, float]]:
    times = f"--programmings {PROGRAMMINGS} --set drift.times={','.join(map(str, TIMES.values()))}"
    drift = run("pcm_inference", workload, f"{CHIP} {times} {options}").report["drift"]
    return [(point["accuracy"], point["accuracy_std"]) for point in drift]


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = pretrained()
    print(f"In floating point the network reaches {accuracy_of(model):.1%}.\n")
    heading("training", *(f"accuracy {when}, %" for when in TIMES), "CPU seconds")

    def show(name: str, points: list[tuple[float, float]], seconds: float | None = None) -> None:
        cells = (f"{100 * mean:.1f} ± {100 * spread:.1f}" for mean, spread in points)
        row(name, *cells, "" if seconds is None else f"{seconds:.1f}")

    with tempfile.TemporaryDirectory() as folder:
        example = torch.zeros(1, 1, 28, 28)
        workload = str(crosstile.from_torch(model, example, Path(folder, "cnn.onnx")))
        show("floating point only", our_accuracies(workload))
        for name, keys in (("`hardware_aware.yaml`", ""), ("with aihwkit's noise", LIKE_AIHWKIT)):
            options = f"{CHIP} --epochs 1 --save-weights {folder}/w {keys}"
            seconds = run("hardware_aware", workload, options).cpu_seconds
            show(name, our_accuracies(workload, f"--weights {folder}/w"), seconds)
    analog = in_aihwkit(model)
    seconds = train_in_aihwkit(analog)
    show("aihwkit", their_accuracies(analog), seconds)
