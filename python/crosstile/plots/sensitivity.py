"""How each metric follows each key, and each pair of keys."""

import itertools
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from crosstile.plots.designs import Designs
from crosstile.plots.style import (
    COLOURS,
    GREY,
    Named,
    add_legend,
    figure_text,
    label_axis,
    panels,
    shortened,
    title_of,
)

MOST_HEAT_MAPS = 10


def _set_ticks(axis: Any, designs: Designs, family: list[str]) -> dict[Any, int]:
    """Evenly spaced. Returns each value's place."""
    levels = designs.family_levels(family)
    texts = [shortened(text, 24) for text in levels.values()]
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    is_crowded = axis.axis_name == "x" and max(map(len, texts)) * len(texts) > 28
    axis.set_ticks(range(len(levels)), texts, **(slant if is_crowded else {}))
    axis.set_label_text(shortened(", ".join(family), 44))
    return {value: place for place, value in enumerate(levels)}


def _draw_response(axes: Any, designs: Designs, family: list[str], metric: str) -> None:
    frame, key = designs.frame, family[0]
    if designs.is_discrete(key):
        places = frame[key].map(_set_ticks(axes.xaxis, designs, family))
        medians = frame[metric].groupby(places).median()
        axes.scatter(places, frame[metric], 6, GREY, label="a design")
        line = "o-" if designs.is_number(key) else "o"
        axes.plot(medians.index, medians, line, color=COLOURS[0], label="median")
    else:
        axes.scatter(frame[key], frame[metric], 6, COLOURS[0])
        label_axis(axes.xaxis, key, frame[key])
    label_axis(axes.yaxis, metric, frame[metric])
    axes.grid(True, axis="y")


def sensitivity_figures(designs: Designs) -> Named:
    families = designs.families()
    if not families or not designs.signs:
        return
    size = (max(2.4 * len(designs.signs), 3.4), 2.0 * len(families) + 0.2)
    figure: Any = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(families), len(designs.signs), sharey="col", squeeze=False)
    for row, family in zip(grid, families, strict=True):
        for axes, metric in zip(row, designs.signs, strict=True):
            _draw_response(axes, designs, family, metric)
    with_medians = [row[0] for row in grid if row[0].lines]
    if with_medians:
        add_legend(figure, with_medians[0])
    yield f"sensitivity{designs.suffix}", figure


def _draw_heat_map(axes: Any, designs: Designs, x: list[str], y: list[str], metric: str) -> None:
    frame, sign = designs.frame, designs.signs[metric]
    columns, rows = _set_ticks(axes.xaxis, designs, x), _set_ticks(axes.yaxis, designs, y)
    groups = frame.groupby([x[0], y[0]])[metric]
    cells = np.full((len(rows), len(columns)), np.nan)
    for (across, up), value in (groups.min() if sign > 0 else groups.max()).items():
        cells[rows[up], columns[across]] = value
    low, high = float(np.nanmin(cells)), float(np.nanmax(cells))
    margin = max(0.1 * abs(high) - (high - low), 0) / 2  # slight differences should look slight
    low, high = low - margin, high + margin
    scale = LogNorm(low, high) if 0 < 4 * low < high else Normalize(low, high)
    shades = np.ma.masked_invalid(scale(np.ma.masked_invalid(cells)))
    shades = 1 - shades if sign > 0 else shades  # the better, the brighter
    axes.imshow(shades, vmin=0, vmax=1, origin="lower", aspect="auto", cmap="viridis")
    for (row, column), value in np.ndenumerate(cells):
        is_dark = value == value and shades[row, column] < 0.55
        text = figure_text(metric, value) if value == value else "-"
        ink = "white" if is_dark else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=6, color=ink)
    is_best = groups.size().max() > 1
    axes.set_title(title_of(metric) + (", best over the other keys" if is_best else ""))
    axes.spines[:].set_visible(False)


def heat_map_figures(designs: Designs) -> Named:
    families = [family for family in designs.families() if designs.is_discrete(family[0])]
    pairs = list(itertools.combinations(families, 2))[:MOST_HEAT_MAPS]
    for x, y in pairs if designs.signs else []:
        across, up = (designs.frame[family[0]].nunique() for family in (x, y))
        figure, all_axes = panels(len(designs.signs), 0.7 + 0.5 * max(across, 3), 1 + 0.28 * up)
        for axes, metric in zip(all_axes, designs.signs, strict=True):
            _draw_heat_map(axes, designs, x, y, metric)
        yield f"heatmap_{x[0]}_{y[0]}{designs.suffix}", figure
