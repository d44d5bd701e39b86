import json
import os
import signal
import subprocess
from pathlib import Path

import crosstile
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
FASHION = "/usr/share/datasets/fashion-mnist"
PROGRAM = os.environ.get("CROSSTILE_SIMULATE", str(ROOT / "build" / "simulate"))

# A shell's background jobs ignore SIGINT, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def resolved(config):
    return crosstile.simulate(config, "workloads/mlp.yaml", batch=1).report["config"]


class Simulator:
    """Runs the built program in a scratch folder. A word such as adc.bits=6 stands for --set."""

    def __init__(self, folder):
        self.folder = folder
        self.program = PROGRAM

    def command(self, config, workload, *options):
        def shipped(kind, name):
            is_bare = isinstance(name, str) and "." not in name.removeprefix("0.1/")
            return str(ROOT / kind / f"{name}.yaml" if is_bare else name)

        words = [
            self.program,
            shipped("configs", config),
            shipped("workloads", workload),
            "--quiet",
        ]
        for option in options:
            for word in option.split() if isinstance(option, str) else [str(option)]:
                words += ["--set", word] if "=" in word and word[0] != "-" else [word]
        return words

    def run(self, *arguments):
        words = self.command(*arguments)
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)

    def report(self, *arguments):
        done = self.run(*arguments, "--format json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def outputs(self, config, workload, inputs, *options):
        """The report and the results of functional inference."""
        np.save(self.folder / "x.npy", inputs)
        files = "--mode functional --input x.npy --output y.npy"
        return self.report(config, workload, files, *options), np.load(self.folder / "y.npy")

    def refuses(self, arguments, *parts):
        done = self.run(*arguments)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        for part in parts:
            assert part in done.stderr

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def write_images(self, trained, tested):
        """A data set of 2 x 6 x 6 bytes, whose class is the largest of the first three."""
        random = np.random.default_rng(0)
        for split, count in (("train", trained), ("test", tested)):
            images = random.integers(0, 256, (count, 2, 6, 6), dtype=np.uint8)
            np.save(self.folder / f"{split}_x.npy", images)
            np.save(self.folder / f"{split}_y.npy", images[:, 0, 0, :3].argmax(1))

    def linear(self, weight):
        """A workload of one linear layer without bias."""
        np.save(self.folder / "w.npy", np.asarray(weight, dtype=np.float32))
        outputs, inputs = np.shape(weight)
        layer = f"{{name: fc, type: linear, out_features: {outputs}, bias: false, weight: w.npy}}"
        return self.write("linear.yaml", f"input: [{inputs}]\nlayers: [{layer}]\n")


@pytest.fixture
def sim(tmp_path):
    return Simulator(tmp_path)


def reference(name):
    return json.loads((DATA / "aihwkit" / f"{name}.json").read_text())
