"""Chips at equal area: their totals by component, and their layers side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crosstile.chip_tables import RANGE, VALIDATED, by_component, by_layer, interval
from crosstile.plots.layers import costliest, layer_panels
from crosstile.plots.style import COLOURS, GREY, Named, label_axis, panels, shortened
from crosstile.reports import Report

COMPONENTS = ["crossbar", "dac", "adc", "management", "update", "digital", "dram"]
COMPONENTS += [
    "buffer",
    "noc",
    "link",
    "optimizer_memory",
    "systolic",
    "digital_imc",
    "programming",
]
# Black is kept for the intervals, and grey for static energy.
FILLS = [colour for colour in COLOURS if colour not in ("#000000", "#888888")]
FILLS += ["#8c510a", "#aa4499", "#ee8866"]
COLOUR_OF = dict(zip(COMPONENTS, FILLS, strict=True)) | {"static": GREY}


def _stack(axes: Any, reports: Mapping[str, Report], field: str) -> None:
    left: Any = np.zeros(len(reports))
    for name, figures in by_component(reports, field).items():
        widths = list(figures.values())
        colour = COLOUR_OF.get(name, "#555555")
        axes.barh(range(len(reports)), widths, 0.6, left, color=colour, label=name)
        left = left + widths


def _draw_intervals(axes: Any, reports: Mapping[str, Report]) -> None:
    for place, report in enumerate(reports.values()):
        ends = interval(report["total"])
        if style := {VALIDATED: "-", RANGE: ":"}.get(ends["interval"]):
            energies = [ends["energy_low_j"], ends["energy_high_j"]]
            axes.plot(energies, [place + 0.4] * 2, f"k|{style}", label=ends["interval"])


def totals_figure(reports: Mapping[str, Report], title: str) -> Any:
    figure, (energy, latency, area) = panels(3, 2.8, 1.4 + 0.4 * len(reports))
    places = range(len(reports))
    _stack(energy, reports, "energy_by_component_j")
    _draw_intervals(energy, reports)
    times = [report["total"]["latency_s"] for report in reports.values()]
    latency.barh(places, times, 0.6, color="#555555")
    _stack(area, reports, "area_by_component_mm2")
    entries: dict[str, Any] = {}
    for axes, metric in ((energy, "energy_j"), (latency, "latency_s"), (area, "area_mm2")):
        label_axis(axes.xaxis, metric)
        axes.set_yticks(places, [shortened(name) if axes is energy else "" for name in reports])
        axes.set_ylim(len(reports) - 0.4, -0.5)
        axes.set_xlim(0, 1.04 * axes.dataLim.x1 or None)
        axes.grid(True, axis="x")
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=7)
    figure.suptitle(shortened(title, 140))
    return figure


def layers_figure(reports: Mapping[str, Report], title: str) -> Any:
    energies, times = by_layer(reports, "energy_j"), by_layer(reports, "latency_s")
    kept, remark = costliest([sum(figures.values()) for figures in energies.values()])
    names = [list(energies)[place] for place in kept]
    figure, all_axes = layer_panels(names, 2, title + remark)
    width = 0.8 / len(reports)
    for axes, figures, metric, label in (
        (all_axes[0], energies, "energy_j", "Energy, with static"),
        (all_axes[1], times, "latency_s", "Time, over all phases"),
    ):
        for at, chip in enumerate(reports):
            heights = [figures.get(name, {}).get(chip, 0) for name in names]
            places = np.arange(len(names)) - 0.4 + (at + 0.5) * width
            axes.bar(places, heights, width, color=FILLS[at % len(FILLS)], label=shortened(chip))
        label_axis(axes.yaxis, metric)
        axes.set_ylabel(label)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def chip_figures(reports: Mapping[str, Report], title: str, prefix: str = "") -> Named:
    yield f"{prefix}chips", totals_figure(reports, title)
    yield f"{prefix}chip_layers", layers_figure(reports, title)
