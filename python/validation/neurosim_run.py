"""Runs a NeuroSim V2.1 estimator that the user has built, on random traces of VGG-8."""

import contextlib
import os
import re
import resource
import signal
import subprocess
from collections.abc import Callable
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
SECONDS_BETWEEN_PAUSES = 30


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


def run_neurosim(program: Path, folder: Path, in_pause: Callable[[], None]) -> tuple[str, float]:
    """Its output, and the seconds that its process took.

    A shared machine's speed drifts over minutes, so it pauses now and then for the other side.
    """
    words = [str(program.resolve()), *write_traces(folder)]
    (folder / "NeuroSim_Results_Each_Epoch").mkdir(exist_ok=True)
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=output)
    try:
        while process.returncode is None:
            os.kill(process.pid, signal.SIGSTOP)  # send_signal() could reap it unseen
            in_pause()
            begin = children_seconds()  # a child's time counts only once it has ended
            os.kill(process.pid, signal.SIGCONT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_BETWEEN_PAUSES)
    finally:
        process.kill()
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, program)
    return (folder / "output.txt").read_text(), children_seconds() - begin


def figure(text: str, label: str) -> float:
    """The first number after `label`, in the unit that NeuroSim prints."""
    found = re.search(re.escape(label) + r"[^\n:]*: *([-+.\de]+)", text)
    if found is None:
        raise RuntimeError(f"NeuroSim's output has no {label!r}")
    return float(found[1])


def layer_texts(output: str) -> list[str]:
    return output.split("Estimation of Layer")[1:]
