"""Runs a shipped config on small workloads, and reads figures from its reports."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("CROSSTILE_SIMULATE", str(ROOT / "build" / "simulate"))
ARRAY = ("crossbar", "dac", "adc")
Report = dict[str, Any]


def linear(outputs: int, **more: object) -> dict[str, object]:
    return {"type": "linear", "out_features": outputs, "bias": False, **more}


def simulate(
    config: str,
    shape: list[int],
    layers: list[dict[str, object]],
    options: str = "",
    level: float | None = None,
) -> Report:
    """A word of `options` such as adc.bits=6 stands for --set.

    With a `level`, the run is functional, and every input and weight of its one layer is that.
    """
    words = [PROGRAM, str(ROOT / "configs" / f"{config}.yaml"), "net.yaml", "--format", "json"]
    for word in options.split():
        words += ["--set", word] if "=" in word else [word]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if level is not None:
            outputs = int(str(layers[0]["out_features"]))
            np.save(folder / "x.npy", np.full([1, *shape], level, np.float32))
            np.save(folder / "w.npy", np.full([outputs, *shape], level, np.float32))
            layers = [{**layers[0], "weight": "w.npy"}]
            words += ["--mode", "functional", "--input", "x.npy"]
        (folder / "net.yaml").write_text(json.dumps({"input": shape, "layers": layers}))
        return _report(words, folder)


def run_shipped(config: str, workload: str, options: str) -> Report:
    files = [f"configs/{config}.yaml", f"workloads/{workload}.yaml"]
    return _report([PROGRAM, *files, "--format", "json", *options.split()], ROOT)


def _report(words: list[str], folder: Path) -> Report:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{words[1]}: {done.stderr}")
    report: Report = json.loads(done.stdout)
    return report


@dataclass(frozen=True)
class Added:
    """What one more sample adds to a full pipeline."""

    small: Report
    large: Report

    def of(self, *path: str) -> float:
        ends = []
        for report in (self.small, self.large):
            value = report["total"]
            for key in path:
                value = value[key]
            ends.append(value)
        return float((ends[1] - ends[0]) / (self.large["batch"] - self.small["batch"]))

    def energy(self, *components: str) -> float:
        return sum(self.of("energy_by_component_j", name) for name in components)


def at_peak(
    config: str, shape: list[int], layers: list[dict[str, object]], options: str = ""
) -> Added:
    small, large = (simulate(config, shape, layers, f"{options} --batch {n}") for n in (4, 8))
    return Added(small, large)


def array_energy(report: Report) -> float:
    """Of the cells, lines, drivers and converters."""
    return sum(report["total"]["energy_by_component_j"][name] for name in ARRAY)


def array_area(report: Report, parts: tuple[str, ...] = ARRAY) -> float:
    """The same parts of one tile, in mm²."""
    areas = report["total"]["area_by_component_mm2"]
    return float(sum(areas[name] for name in parts) / report["config"]["chip.tiles"])
