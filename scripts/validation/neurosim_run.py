"""Runs a NeuroSim V2.1 estimator that the user has built, on random traces of VGG-8."""

import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np

# Side of the input, its channels, side of the kernel, output channels, and whether a pool follows.
LAYERS = (
    (32, 3, 3, 128, 0),
    (32, 128, 3, 128, 1),
    (16, 128, 3, 256, 0),
    (16, 256, 3, 256, 1),
    (8, 256, 3, 512, 0),
    (8, 512, 3, 512, 1),
    (1, 8192, 1, 1024, 0),
    (1, 1024, 1, 10, 0),
)
WEIGHT_BITS, INPUT_BITS, SHARE_OF_ONES = 5, 8, 0.25
BATCH, BATCHES = 200, 250


def children_seconds() -> float:
    """Processor time, which other work on the machine disturbs less than elapsed time."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def write_traces(folder: Path) -> list[str]:
    """Returns the estimator's arguments."""
    random = np.random.default_rng(0)
    topology = [f"{s},{s},{c},{k},{k},{out},{pool},1" for s, c, k, out, pool in LAYERS]
    (folder / "network.csv").write_text("\n".join(topology) + "\n")
    words = ["0", "network.csv", str(WEIGHT_BITS), str(INPUT_BITS)]
    for index, (side, channels, kernel, outputs, _) in enumerate(LAYERS):
        rows = channels * kernel**2
        old = random.uniform(-0.9, 0.9, (rows, outputs))
        new = old + random.integers(-1, 2, old.shape) * 2 / 2**WEIGHT_BITS
        bits = random.random((rows, side**2 * INPUT_BITS)) < SHARE_OF_ONES
        for name, values, form in (("new", new, "%.4f"), ("old", old, "%.4f"), ("in", bits, "%d")):
            words.append(f"{name}{index}.csv")
            np.savetxt(folder / words[-1], values, form, ",")
        words.append(str(SHARE_OF_ONES))
    return words


def run_neurosim(program: Path, folder: Path) -> tuple[str, float]:
    """Its output, and the seconds that its process took."""
    words = write_traces(folder)
    (folder / "NeuroSim_Results_Each_Epoch").mkdir(exist_ok=True)
    begin = children_seconds()
    done = subprocess.run(
        [program.resolve(), *words],
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout, children_seconds() - begin


def figure(text: str, label: str) -> float:
    """The first number after `label`, in the unit that NeuroSim prints."""
    found = re.search(re.escape(label) + r"[^\n:]*: *([-+.\de]+)", text)
    if found is None:
        raise RuntimeError(f"NeuroSim's output has no {label!r}")
    return float(found[1])


def layer_texts(output: str) -> list[str]:
    return output.split("Estimation of Layer")[1:]
