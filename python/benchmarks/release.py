"""Our speed beside that of an installed release, whose program CROSSTILE_RELEASE names."""

import os
from pathlib import Path

from benchmarks.measure import FASHION, ROOT, heading, row, run

VALUES = f"--mode functional --dataset {FASHION} --epochs 1"
CASES = (
    ("tiki_taka", "resnet50", "--batch 32"),
    ("pcm_inference", "mobilenet_v2", "--batch 1"),
    ("tiki_taka", "resnet", "--batch 1"),
    ("pcm_inference", "bert_base", "--batch 8"),
    ("tiki_taka", "lenet5", f"{VALUES} --samples 3200"),
    ("pcm_inference", "resnet", "--mode functional --batch 2"),
)
ROUNDS = 2


def main() -> None:
    if "CROSSTILE_RELEASE" not in os.environ:
        raise SystemExit("error: set CROSSTILE_RELEASE to the release's bin/simulate")
    release, own = Path(os.environ["CROSSTILE_RELEASE"]), ROOT / "build" / "simulate"
    theirs = release.resolve().parents[1] / "share" / "crosstile" / "configs"
    sides = ((release, theirs), (own, ROOT / "configs" / "0.1"), (own, ROOT / "configs"))
    heading("work", "the release", "times faster, on its chip", "on the default chip")
    for config, workload, options in CASES:
        rounds = [
            [
                run(f"{folder}/{config}.yaml", workload, options, program=program).cpu_seconds
                for program, folder in sides
            ]
            for _ in range(ROUNDS)
        ]
        before, *after = map(min, zip(*rounds, strict=True))
        words = options.replace(VALUES, "--mode functional")
        work = f"`{config}` on `{workload}`, `{words}`"
        row(work, f"{before:.2f} s", *(f"{before / seconds:.2f}×" for seconds in after))
