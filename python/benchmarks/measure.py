"""Runs the simulator as a whole process, and prints Markdown tables."""

import json
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FASHION = "/usr/share/datasets/fashion-mnist"
ONE_EPOCH = f"--mode functional --dataset {FASHION} --epochs 1"
# With ideal.yaml: exact weights, and aihwkit's default converters, noise and management.
NOISY = "--mode functional --set forward.is_perfect=false --set forward.bound_management=iterative"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Run:
    report: dict[str, Any]
    seconds: float
    mebibytes: float
    cpu_seconds: float = 0.0  # which other work on the same cores changes far less


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(
    config: str,
    workload: str,
    options: str = "",
    repeats: int = 1,
    program: Path = ROOT / "build" / "simulate",
) -> Run:
    """The quickest of some runs. A bare name is a shipped file."""
    words = [
        str(program),
        config if "." in config else f"configs/{config}.yaml",
        workload if "." in workload else f"workloads/{workload}.yaml",
        *f"--quiet --format json {options}".split(),
    ]
    runs = []
    with tempfile.NamedTemporaryFile("r") as peak:
        for _ in range(repeats):
            start, cpu_start = time.perf_counter(), children_cpu_seconds()
            done = subprocess.run(
                ["/usr/bin/time", "-o", peak.name, "-f", "%M", *words],
                cwd=ROOT,
                capture_output=True,
                text=True,
                check=False,
            )
            seconds, cpu_seconds = time.perf_counter() - start, children_cpu_seconds() - cpu_start
            if done.returncode != 0:
                raise RuntimeError(done.stderr)
            kibibytes = float(Path(peak.name).read_text())
            runs.append(Run(json.loads(done.stdout), seconds, kibibytes / 1024, cpu_seconds))
    return min(runs, key=lambda each: each.seconds)


def heading(*names: str) -> None:
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)
