"""Gives each of several chips the most tiles that fit one area, and runs a workload on it."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from crosstile.errors import InputError, SimulationError
from crosstile.options import Settings, command_words
from crosstile.program import Simulator
from crosstile.reports import Report

MOST_TILES = 2**16
ROUNDING = 1 + 1e-9
SMALLEST_WORKLOAD = "input: [1]\nlayers: [{type: linear, out_features: 1, bias: false}]\n"


@dataclass(frozen=True)
class Chip:
    name: str
    report: Report | None = None
    refusal: str = ""
    """Why it cannot run in the area, if it has no report."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    area_mm2: float
    task: str
    chips: list[Chip]

    @property
    def reports(self) -> dict[str, Report]:
        return {chip.name: chip.report for chip in self.chips if chip.report is not None}


def _run(name: str, settings: Settings) -> Chip:
    outcome = Simulator().run([*command_words(settings), "--quiet", "--format=json"])
    if outcome.status == 2:
        return Chip(name, refusal=outcome.reason)
    if outcome.status != 0:
        raise SimulationError(f"{name}: {outcome.reason}")
    return Chip(name, json.loads(outcome.output), warnings=outcome.warnings)


def _report(name: str, settings: Settings) -> Report:
    chip = _run(name, settings)
    if chip.report is None:
        raise InputError(f"{name}: {chip.refusal}")
    return chip.report


def _plain(settings: Settings, tiles: int | str) -> Settings:
    """The same machine with the quickest mapping, for a run of which only the area matters."""
    quick = {"mapping.search": "none", "mapping.replication": "none"}
    return settings | quick | {"chip.tiles": str(tiles)}


def _most_tiles(area_of: Callable[[int], float | None], limit: float) -> int:
    """0 if none fit. A machine without an area was refused, as one with too few tiles is."""

    def is_over(tiles: int) -> bool:
        return (area_of(tiles) or 0) > limit * ROUNDING

    low, high = 0, 1
    while not is_over(high):
        if high == MOST_TILES:
            raise InputError(f"{MOST_TILES:,} tiles do not fill {limit:.4g} mm²")
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_over(middle) else (middle, high)
    return low if low and area_of(low) is not None else 0


def _too_small(name: str, settings: Settings, tiles: int, reason: str) -> Chip:
    """An error instead, if no number of tiles would help."""
    total = _report(name, _plain(settings, "auto"))["total"]
    whole = f"holding the whole network takes {total['area_mm2']:.4g} mm²"
    if tiles == 0:
        return Chip(name, refusal=f"even its smallest chip is larger; {whole}")
    return Chip(name, refusal=f"{tiles} tiles fit, but {whole} ({reason})")


def _fitted(name: str, settings: Settings, area: float, smallest_workload: str) -> Chip:
    probe = settings | {"workload": smallest_workload, "batch": "1", "steps": "1"}
    lengths = ("dim.", "prompt", "generate")
    probe = {key: value for key, value in probe.items() if not key.startswith(lengths)}
    if _run(name, _plain(probe, "auto")).report is None:  # a config may name the workload's layers
        probe = settings
        _report(name, _plain(probe, "auto"))

    @cache
    def area_of(tiles: int) -> float | None:
        report = _run(name, _plain(probe, tiles)).report
        return None if report is None else float(report["total"]["area_mm2"])

    tiles, reason = _most_tiles(area_of, area), ""
    while tiles:
        chip = _run(name, settings | {"chip.tiles": str(tiles)})
        if chip.report is None:
            reason = chip.refusal
            break
        if (excess := chip.report["total"]["area_mm2"] - area * ROUNDING) <= 0:
            return chip
        # Some area follows the workload, such as an optimizer's memory.
        tiles = min(tiles - 1, _most_tiles(area_of, (area_of(tiles) or 0) - excess))
    return _too_small(name, settings, tiles, reason)


def _names(configs: Sequence[str]) -> list[str]:
    stems = [Path(config).stem for config in configs]
    return [
        stem if stems.count(stem) == 1 else f"{stem}#{place}" for place, stem in enumerate(stems, 1)
    ]


def compare_at_equal_area(
    configs: Sequence[str],
    settings: Settings,
    area_mm2: float | None = None,
    announce: Callable[[str], None] = lambda name: None,
) -> Comparison:
    """`settings` has the workload, and what else all chips share.

    The first config gives the area and the task, unless they are given.
    """
    names, task = _names(configs), settings.get("task")
    if area_mm2 is None or task is None:
        first = _report(names[0], settings | {"config": configs[0], "mapping.search": "none"})
        area_mm2, task = area_mm2 or float(first["total"]["area_mm2"]), str(first["task"])
    shared = {"task": task} | settings
    if task == "inference":
        shared = {"mapping.replication": "auto"} | shared
    chips = []
    with tempfile.TemporaryDirectory() as scratch:
        workload = Path(scratch, "smallest.yaml")
        workload.write_text(SMALLEST_WORKLOAD)
        for name, config in zip(names, configs, strict=True):
            announce(name)
            chips.append(_fitted(name, shared | {"config": config}, area_mm2, str(workload)))
    return Comparison(area_mm2, task, chips)
