"""The noisy read of a tile beside the plain product of the same size, each on one thread."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import ONE_THREAD, ROOT, heading, row

SGEMM = """
import timeit, numpy as np
x, w = (np.random.default_rng(0).random((n, 512), np.float32) for n in (256, 512))
y = x @ w
print(min(timeit.repeat(lambda: np.matmul(x, w, out=y), number=1, repeat=100)))
"""
# Both sides are told which kernels to take, whatever the environment says.
SETTINGS = {
    "AVX-512": ("avx512f", {"CROSSTILE_SIMD": "avx512", "OPENBLAS_CORETYPE": "SkylakeX"}),
    "AVX2": ("avx2", {"CROSSTILE_SIMD": "avx2", "OPENBLAS_CORETYPE": "Haswell"}),
}


def main() -> None:
    heading("kernels", "noisy read", "NumPy's OpenBLAS sgemm", "ratio")
    commands = [[str(ROOT / "build" / "bench_read")], [sys.executable, "-c", SGEMM]]
    flags = Path("/proc/cpuinfo").read_text().split()
    settings = {name: setting for name, (flag, setting) in SETTINGS.items() if flag in flags}
    for name, setting in (settings or {"portable": {}}).items():
        environment = os.environ | ONE_THREAD | setting
        rounds = [
            [float(subprocess.check_output(command, env=environment)) for command in commands]
            for _ in range(5)
        ]
        ours, theirs = (min(times) for times in zip(*rounds, strict=True))
        row(name, f"{ours * 1e3:.2f} ms", f"{theirs * 1e3:.2f} ms", f"{ours / theirs:.2f}×")
