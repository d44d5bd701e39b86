"""The figures of chips at equal area, as rows."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from crosstile.equal_area import Chip
from crosstile.reports import PHASES, Report
from crosstile.tables import Row

TOTALS = ["area_mm2", "stages", "latency_s", "samples_per_s", "energy_j", "tops_per_w"]
ENDS = ["energy_low_j", "energy_high_j", "area_low_mm2", "area_high_mm2"]
VALIDATED, RANGE = "80% interval", "range"
UNOWNED = "(no layer)"


def interval(total: Mapping[str, Any]) -> Row:
    """The validated interval where there is one, else the ranges of the parts' figures."""
    for kind, ends in ((VALIDATED, total.get("interval", {})), (RANGE, total)):
        if all(end in ends for end in ENDS):
            return {"interval": kind} | {end: ends[end] for end in ENDS}
    return {"interval": "none"}


def total_row(chip: Chip) -> Row:
    if chip.report is None:
        return {"chip": chip.name, "refusal": chip.refusal}
    total = chip.report["total"]
    head = {"chip": chip.name, "tiles": chip.report["config"]["chip.tiles"]}
    return head | {name: total[name] for name in TOTALS} | interval(total)


def by_component(reports: Mapping[str, Report], field: str) -> dict[str, dict[str, float]]:
    """Each chip's figure for each component that some chip has."""
    parts = {chip: report["total"][field] for chip, report in reports.items()}
    names = dict.fromkeys(name for each in parts.values() for name in each if each[name])
    return {name: {chip: each.get(name, 0.0) for chip, each in parts.items()} for name in names}


def layer_rows(chip: str, report: Report) -> list[Row]:
    """With static energy, so that the rows add up to the run's energy."""
    rows: list[Row] = []
    seen: Counter[str] = Counter()
    for layer in report["layers"]:
        name = layer["name"]
        seen[name] += 1
        parts = layer["energy_by_component_j"] | {"static": layer["static_energy_j"]}
        rows.append(
            {
                "chip": chip,
                "layer": name if seen[name] == 1 else f"{name}#{seen[name]}",
                "latency_s": sum(layer[phase]["latency_s"] for phase in PHASES),
                "energy_j": layer["energy_j"] + layer["static_energy_j"],
            }
            | {f"energy_by_component_j.{part}": value for part, value in parts.items()}
        )
    idle = report["total"]["unowned_static_energy_j"]
    rest = {"chip": chip, "layer": UNOWNED, "energy_j": idle, "energy_by_component_j.static": idle}
    return [*rows, rest]


def by_layer(reports: Mapping[str, Report], field: str) -> dict[str, dict[str, float]]:
    """Each chip's figure for each layer that costs something on some chip."""
    layers: dict[str, dict[str, float]] = {}
    for chip, report in reports.items():
        for row in layer_rows(chip, report):
            layers.setdefault(row["layer"], dict.fromkeys(reports, 0.0))[chip] = row.get(field, 0.0)
    return {name: figures for name, figures in layers.items() if any(figures.values())}
