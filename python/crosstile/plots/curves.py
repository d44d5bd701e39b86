"""Training curves and drift curves, with the range over seeds as a band, and the standard
deviation over programmings as bars."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker

from crosstile.plots.style import COLOURS, Named, add_legend, label_axis, panels, shortened
from crosstile.reports import Report

Runs = Mapping[str, Sequence[Report]]  # by label; the reports of a label differ in their seeds
AGES = {"0": 0, "1 min": 60, "1 h": 3600, "1 d": 86400, "30 d": 2592000, "1 y": 31536000}
LINES = ["-", "--", ":", "-."]


def _draw(axes: Any, runs: Runs, series: str, x: str, y: str) -> None:
    for number, (label, reports) in enumerate(runs.items()):
        curves = [report[series] for report in reports if series in report]
        if not curves:
            continue
        xs, ys = (np.array([[p.get(name, np.nan) for p in c] for c in curves]) for name in (x, y))
        colour, line = COLOURS[number % len(COLOURS)], LINES[number // len(COLOURS) % len(LINES)]
        marker = "o" if xs.shape[1] <= 20 else ""
        name = shortened(label, 60) or None
        axes.plot(xs.mean(0), ys.mean(0), marker + line, color=colour, markersize=3, label=name)
        axes.fill_between(xs.mean(0), ys.min(0), ys.max(0), color=colour, alpha=0.2, linewidth=0)
        if all(f"{y}_std" in point for curve in curves for point in curve):
            variances = np.array([[point[f"{y}_std"] ** 2 for point in each] for each in curves])
            spread = np.sqrt(variances.mean(0))
            axes.errorbar(xs.mean(0), ys.mean(0), spread, fmt="none", ecolor=colour, capsize=2)
    label_axis(axes.yaxis, y)
    axes.grid(True)


def _fields(runs: Runs, series: str) -> set[str]:
    reports = (report for reports in runs.values() for report in reports)
    return {name for report in reports for point in report.get(series, []) for name in point}


def curve_figures(runs: Runs, suffix: str) -> Named:
    if fields := _fields(runs, "curve"):
        score = next((name for name in ("accuracy", "loss") if name in fields), "training_loss")
        views = [("epoch", "training_loss"), ("epoch", score), ("energy_j", score)]
        figure, all_axes = panels(len(views := list(dict.fromkeys(views))))
        for axes, (x, y) in zip(all_axes, views, strict=True):
            _draw(axes, runs, "curve", x, y)
            label_axis(axes.xaxis, x)
            axes.set_xlabel("Epoch" if x == "epoch" else "Energy so far")
            axes.set_ylabel("Training loss" if y == "training_loss" else f"Test {y}")
        add_legend(figure, all_axes[0], 3)
        yield f"training{suffix}", figure
    has_ages = any(len(r.get("drift", [])) > 1 for reports in runs.values() for r in reports)
    scores = [name for name in ("accuracy", "loss") if name in _fields(runs, "drift")]
    if has_ages and scores:
        figure, all_axes = panels(len(scores), width=3)
        for axes, score in zip(all_axes, scores, strict=True):
            axes.set_xscale("symlog", linthresh=10)
            _draw(axes, runs, "drift", "time_s", score)
            axes.xaxis.set_major_locator(ticker.FixedLocator(list(AGES.values())))
            axes.xaxis.set_major_formatter(ticker.FixedFormatter(list(AGES)))
            axes.xaxis.set_minor_locator(ticker.NullLocator())
            axes.set_xlabel("Time since programming")
        add_legend(figure, all_axes[0], 3)
        yield f"drift{suffix}", figure
