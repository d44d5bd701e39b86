"""A sweep against its points in a shell loop, and the reorder analysis of a 1 GB log."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crosstile.local import usable_cores

from benchmarks.measure import ROOT, heading, row

SIMULATE = ROOT / "build" / "simulate"
CROSSTILE = [sys.executable, "-m", "crosstile"]
GRID = {
    "adc.bits": [5, 6, 7, 8, 9],
    "tile.rows": [256, 384, 512, 1024],
    "adc.count": [16, 32, 64, 128, 256],
    "digital.lanes": [128, 256],
}
REPEATS = 3
LOG_BYTES = 10**9


def timed(words: list[str], folder: str) -> tuple[float, float]:
    """The wall time, and the processor time of the command and its children."""
    before, start = os.times(), time.perf_counter()
    environment = os.environ | {"CROSSTILE_SIMULATE": str(SIMULATE)}
    subprocess.run(words, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def shell_loops(files: list[str], cores: int) -> str:
    """A loop for each core, which takes its share of the points."""
    points = [
        " ".join(f"--set {key}={value}" for key, value in zip(GRID, values, strict=True))
        for values in itertools.product(*GRID.values())
    ]
    run = f"'{SIMULATE}' {' '.join(files)} --quiet --format json"
    lines = [f"{run} {point} > {number}.json" for number, point in enumerate(points)]
    # Each pair of neighbours differs in cost, so whole pairs go to a loop.
    shares = [[s for n, s in enumerate(lines) if n // 2 % cores == core] for core in range(cores)]
    return "".join("(\n" + "\n".join(share) + "\n) &\n" for share in shares) + "wait\n"


def overhead(config: str, workload: str) -> None:
    files, cores = [f"configs/{config}.yaml", f"workloads/{workload}.yaml"], usable_cores()
    varied = [f"--vary={key}={','.join(map(str, values))}" for key, values in GRID.items()]
    sweep = [*CROSSTILE, "sweep", *files, *varied, "--quiet", "--out", "sweep"]
    loops, sweeps, resumes = [], [], []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "loops.sh").write_text(shell_loops(files, cores))
            loops.append(timed(["bash", "loops.sh"], folder))
            sweeps.append(timed(sweep, folder))
            resumes.append(timed(sweep, folder))
    loop, ours, again = (
        [statistics.median(each) for each in zip(*runs, strict=True)]
        for runs in (loops, sweeps, resumes)
    )
    row(
        f"`{config}` on `{workload}`",
        f"{loop[0]:.2f} s",
        f"{ours[0]:.2f} s",
        f"{ours[0] / loop[0] - 1:+.1%}",
        f"{ours[1] / loop[1] - 1:+.1%}",
        f"{again[0]:.2f} s",
    )


def read_log(size: int) -> None:
    formats = "src:f32::blocked:abcd::f0 dst:f32::blocked:aBcd8b::f0"
    block = "".join(
        f"Host::op{number % 50}\nonednn_verbose,v1,primitive,exec,cpu,reorder,jit:uni,undef,"
        f"{formats},attr-scratchpad:user,,{number % 200}x32x32x32,0.{number:06}\n"
        for number in range(5000)
    )
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "log").open("w") as log:
            log.writelines(itertools.repeat(block, -(-size // len(block))))
        meter = ["/usr/bin/time", "-o", "peak", "-f", "%M"]
        seconds, _ = timed([*meter, *CROSSTILE, "reorders", "-f", "log"], folder)
        peak = int(Path(folder, "peak").read_text()) / 1024
    row(f"{size / 1e6:,.0f} MB", f"{seconds:.1f} s", f"{peak:.0f} MiB")


def main() -> None:
    heading("200 points", "shell loops", "sweep", "overhead", "in processor time", "from the cache")
    overhead("pcm_inference", "resnet")
    overhead("pcm_inference", "mlp")
    print()
    heading("oneDNN log", "time", "memory")
    read_log(LOG_BYTES // 100)
    read_log(LOG_BYTES)
