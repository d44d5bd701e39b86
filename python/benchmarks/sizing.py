"""The search that sized the default chip; docs/default-chip.md explains it."""

import itertools
import math
from dataclasses import dataclass
from functools import cache
from statistics import geometric_mean

from benchmarks.measure import ROOT, heading, row, run

KEYS = ("digital.lanes", "adc.count", "buffer.local_size", "buffer.global_size")
MIB = 1 << 20
START = (256, 128, MIB, 32 * MIB)  # the chip of release 0.1
SHIPPED = (32, 320, MIB, 32 * MIB)
# One needs a hundred chips, and the other wastes most of its 7,000 tiles.
LEFT_OUT = ("decoder_7b", "mobilenet_v2")
MAIN_JOB = ("tiki_taka", "resnet")
LEAST_GAIN = 0.01
MOST_STATIC = 1 / 3  # of the main job's energy
MOVES = [(axis, factor) for axis in range(len(KEYS)) for factor in (0.5, 2)]
Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Score:
    """Geometric means over the workloads, in training and in inference."""

    energy: float
    latency: float
    area: float

    @property
    def product(self) -> float:
        return self.energy * self.latency * self.area


def options_of(sizes: Sizes) -> str:
    return " ".join(f"--set {key}={size}" for key, size in zip(KEYS, sizes, strict=True))


def moved(sizes: Sizes, axis: int, factor: float) -> Sizes:
    return (*sizes[:axis], int(sizes[axis] * factor), *sizes[axis + 1 :])


@cache
def static_share(sizes: Sizes) -> float:
    total = run(*MAIN_JOB, options_of(sizes)).report["total"]
    return float(total["static_energy_j"] / total["energy_j"])


@cache
def score_of(sizes: Sizes) -> Score | None:
    # Whatever fitted the release's buffers must still fit.
    if sizes[2] < START[2] or sizes[3] < START[3]:
        return None
    totals = [
        run(config, file.stem, f"{options_of(sizes)} --batch 1").report["total"]
        for file in sorted((ROOT / "workloads").glob("*.yaml"))
        for config in ("tiki_taka", "pcm_inference")
        if file.stem not in LEFT_OUT
    ]
    fields = ("energy_j", "latency_s", "area_mm2")
    return Score(*(geometric_mean(total[field] for total in totals) for field in fields))


def product_of(sizes: Sizes) -> float:
    score = score_of(sizes)
    return math.inf if score is None else score.product


def show(sizes: Sizes) -> None:
    score, first = score_of(sizes), score_of(START)
    names = ("energy", "latency", "area", "product")
    row(
        *sizes[:2],
        *(f"{size / MIB:g} MiB" for size in sizes[2:]),
        *(f"{getattr(score, name) / getattr(first, name):.2f}" for name in names),
        f"{static_share(sizes):.1%}",
    )


def descend(sizes: Sizes) -> Sizes:
    """Halves or doubles one size at a time, for as long as that gains."""
    while True:
        before = sizes
        for move in MOVES:
            while product_of(moved(sizes, *move)) < product_of(sizes) * (1 - LEAST_GAIN):
                sizes = moved(sizes, *move)
                show(sizes)
        if sizes == before:
            return sizes


def with_little_static_energy(around: Sizes) -> list[Sizes]:
    """Of the chips with half or twice the lanes, and with up to 256 more ADCs."""
    lanes, adcs, *buffers = around
    nearby = itertools.product((lanes // 2, lanes, 2 * lanes), range(adcs, adcs + 257, 64))
    return [(*each, *buffers) for each in nearby if static_share((*each, *buffers)) < MOST_STATIC]


def main() -> None:
    sizes = ("lanes", "ADCs", "local buffer", "global buffer")
    heading(*sizes, "energy", "latency", "area", "product", "static")
    show(START)
    best = descend(START)
    allowed = with_little_static_energy(best)
    if not allowed:
        raise SystemExit("error: no chip near the best has so little static energy")
    if best not in allowed:
        show(min(allowed, key=product_of))
    show(SHIPPED)
