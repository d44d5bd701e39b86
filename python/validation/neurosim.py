"""Runs NeuroSim V2.1 beside Crosstile on VGG-8, and prints the tables of docs/neurosim.md."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from validation.neurosim_run import (
    BATCH,
    BATCHES,
    children_seconds,
    figure,
    layer_texts,
    run_neurosim,
)
from validation.runs import ARRAY, PROGRAM, ROOT, Report

SAMPLES = BATCH * BATCHES
ON_TILES = ("cell_read", "wire", "dac", "adc", "noise_manager", "bound_manager")
NAMES = [f"block{b}.conv{c}" for b in (1, 2, 3) for c in (1, 2)] + ["fc1", "fc2"]
Times = dict[tuple[str, str], list[float]]  # by config and mode


def run_ours(config: str, *options: str) -> tuple[Report, float]:
    files = [ROOT / "configs" / f"{config}.yaml", ROOT / "workloads" / "vgg8.yaml"]
    begin = children_seconds()
    done = subprocess.run(
        [PROGRAM, *files, "--format", "json", "--threads", "1", *options],
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout), children_seconds() - begin


def item_sum(explanation: Report, phase: str, field: str, items: tuple[str, ...]) -> float:
    parts = [part for part in explanation["phases"] if part["phase"] == phase]
    return sum(item[field] for part in parts for item in part["items"] if item["item"] in items)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |")


def print_table(title: str, columns: dict[str, Callable[[int], tuple[float, float]]]) -> None:
    print(f"\n{title}, as NeuroSim / Crosstile (ratio)\n")
    print_row("layer", *columns)
    print("|---" * (len(columns) + 1) + "|")
    pairs = [[column(index) for column in columns.values()] for index in range(len(NAMES))]
    sums = [(sum(a for a, _ in own), sum(b for _, b in own)) for own in zip(*pairs, strict=True)]
    for name, row in zip([*NAMES, "sum"], [*pairs, sums], strict=True):
        print_row(name, *(f"{a:.3g} / {b:.3g} ({b / a:.2f})" if a else "" for a, b in row))


def print_costs(output: str) -> None:
    report, _ = run_ours("neurosim", *(word for name in NAMES for word in ("--explain", name)))
    layers = [next(own for own in report["layers"] if own["name"] == name) for name in NAMES]
    explained, texts = report["explanations"], layer_texts(output)

    def theirs(index: int, label: str, unit: float) -> float:
        return figure(texts[index], label) * unit / SAMPLES

    def energy(label: str, ours: Callable[[int], float]) -> Callable[[int], tuple[float, float]]:
        return lambda index: (theirs(index, label, 1e-6), ours(index) * 1e6)

    def tiles(index: int, phase: str, items: tuple[str, ...] = ON_TILES) -> float:
        return item_sum(explained[index], phase, "energy_j", items)

    print_table(
        "Energy of one sample in µJ",
        {
            "ADCs, both directions": energy(
                "SRAM) readDynamicEnergy",
                lambda i: tiles(i, "forward", ("adc",)) + tiles(i, "backward", ("adc",)),
            ),
            "forward, tiles": energy(
                "PEAK readDynamicEnergy of Forward", lambda i: tiles(i, "forward")
            ),
            "forward, all": energy(
                "'s readDynamicEnergy of Forward", lambda i: layers[i]["forward"]["energy_j"]
            ),
            "backward, all": energy(
                "'s readDynamicEnergy of Activation", lambda i: layers[i]["backward"]["energy_j"]
            ),
            "weight gradient": energy(
                "PEAK readDynamicEnergy of Weight Gradient", lambda i: tiles(i, "update", ("mac",))
            ),
        },
    )

    def one_tile(index: int) -> float:
        return (
            item_sum(explained[index], "forward", "time_s", ("cell_read",)) / layers[index]["tiles"]
        )

    print_table(
        "Forward time of one sample in µs",
        {
            "tiles alone": lambda i: (
                theirs(i, "PEAK readLatency of Forward", 1e-3),
                1e6
                * max(
                    one_tile(i),
                    item_sum(explained[i], "forward", "time_s", ("adc",)) / layers[i]["tiles"],
                ),
            ),
            "all": lambda i: (
                theirs(i, "'s readLatency of Forward", 1e-3),
                layers[i]["forward"]["latency_s"] * 1e6,
            ),
        },
    )
    total = report["total"]
    arrays = sum(total["area_by_component_mm2"][name] for name in ARRAY)
    print(
        f"\nArea in mm²: NeuroSim {figure(output, 'ChipArea') * 1e-6:.3g}, of which ADCs "
        f"{figure(output, 'Total ADC') * 1e-6:.3g}. Crosstile {total['area_mm2']:.3g} for "
        f"{total['tiles']} arrays, of which ADCs {total['area_by_component_mm2']['adc']:.3g} and "
        f"arrays with converters {arrays:.3g}."
    )


def print_speed(their_seconds: float, ours: Times) -> None:
    print(
        f"\nThe whole process for one sample, on one thread. NeuroSim took {their_seconds:.0f} s.\n"
    )
    print_row("config", "mode", "time", "ratio")
    print("|---|---|---|---|")
    for (config, mode), times in ours.items():
        seconds = statistics.mean(times)
        print_row(f"`{config}`", mode, f"{seconds:.3g} s", f"{their_seconds / seconds:,.0f}×")


def compare(program: Path) -> None:
    small = ("--set", "tile.rows=128", "--set", "tile.columns=128")
    ours: Times = {
        (config, mode): []
        for config in ("analog_sgd", "neurosim")
        for mode in ("timing", "functional")
    }

    def time_ours() -> None:
        for (config, mode), times in ours.items():
            times.append(run_ours(config, *small, "--mode", mode)[1])

    with tempfile.TemporaryDirectory() as folder:
        output, seconds = run_neurosim(program, Path(folder), time_ours)
    print_costs(output)
    print_speed(seconds, ours)
