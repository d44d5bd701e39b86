"""Bars for each layer: of one run, stacked, and of two runs, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from crosstile.plots.style import COLOURS, GREY, Named, label_axis, shortened
from crosstile.reports import PHASES, Report
from crosstile.tables import Row

MOST_BARS = 80
LAYER_TITLES = {
    "energy_j": "Dynamic energy",
    "latency_s": "Time, over all phases",
    "busy_s": "Busy time",
}


def costliest(costs: Sequence[float]) -> tuple[list[int], str]:
    """The places of the layers to draw, in the network's order, and a remark if some are cut."""
    working = [place for place, cost in enumerate(costs) if cost > 0]
    kept = sorted(sorted(working, key=lambda place: -costs[place])[:MOST_BARS])
    cut = f" (the {MOST_BARS} costliest of {len(working)} layers)"
    return kept, cut if len(kept) < len(working) else ""


def layer_panels(names: Sequence[str], count: int, title: str) -> tuple[Any, Any]:
    longest = max((len(shortened(name)) for name in names), default=0)
    size = (min(max(3.4, 1.8 + 0.13 * len(names)), 11), 1.7 * count + 0.3 + 0.05 * longest)
    figure = Figure(figsize=size, layout="constrained")
    all_axes: Any = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
    all_axes[-1].set_xticks(range(len(names)), map(shortened, names), rotation=90, fontsize=6.5)
    all_axes[-1].set_xlim(-0.8, len(names) - 0.2)
    all_axes[0].set_title(shortened(title, 140))
    for axes in all_axes:
        axes.grid(True, axis="y")
    return figure, all_axes


def _stack(axes: Any, parts: Mapping[str, tuple[list[float], str]], metric: str) -> None:
    below: Any = 0
    for name, (values, colour) in parts.items():
        if any(values):
            axes.bar(range(len(values)), values, 0.8, below, color=colour, label=name)
            below = np.add(below, values)
    label_axis(axes.yaxis, metric)
    axes.set_ylabel(LAYER_TITLES[metric])
    if np.ndim(below):
        axes.set_ylim(0, 1.05 * max(below))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.25)


def layer_figures(report: Report, title: str, suffix: str) -> Named:
    kept, remark = costliest([layer["energy_j"] for layer in report["layers"]])
    if not (layers := [report["layers"][place] for place in kept]):
        return
    figure, (upper, lower) = layer_panels([layer["name"] for layer in layers], 2, title + remark)
    energies = {
        name: (
            [layer["energy_by_component_j"][name] for layer in layers],
            COLOURS[at % len(COLOURS)],
        )
        for at, name in enumerate(layers[0]["energy_by_component_j"])
    }
    _stack(upper, energies, "energy_j")
    times = {
        phase: ([layer[phase]["busy_s"] for layer in layers], colour)
        for phase, colour in zip(PHASES, COLOURS, strict=False)
    }
    times["stalled"] = ([sum(layer[p]["stall_s"] for p in PHASES) for layer in layers], GREY)
    _stack(lower, times, "latency_s")
    yield f"layers{suffix}", figure


def comparison_figures(rows: Sequence[Row], metrics: Sequence[str], names: Sequence[str]) -> Named:
    """`rows` have the columns METRIC.a and METRIC.b."""
    shares = []
    for column in (f"{metric}.{side}" for metric in metrics for side in "ab"):
        values = np.abs([row[column] or 0 for row in rows])
        shares.append(values / (values.sum() or 1))
    kept, remark = costliest(list(np.sum(shares, axis=0)))
    shown = [rows[place] for place in kept]
    figure, all_axes = layer_panels([row["name"] for row in shown], len(metrics), remark.strip())
    for axes, metric in zip(all_axes, metrics, strict=True):
        for side, name, shift, colour in zip("ab", names, (-0.2, 0.2), COLOURS, strict=False):
            heights = [row[f"{metric}.{side}"] or 0 for row in shown]
            label = f"{side}: {shortened(name, 70)}"
            axes.bar(np.arange(len(shown)) + shift, heights, 0.4, color=colour, label=label)
        label_axis(axes.yaxis, metric)
        axes.set_ylabel(LAYER_TITLES.get(metric, metric))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center")
    yield "compare", figure
