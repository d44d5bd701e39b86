"""Each pair of metrics, with the designs that no other beats."""

import itertools
from typing import Any

from matplotlib import colormaps

from crosstile.goal import pareto_front
from crosstile.plots.designs import Designs
from crosstile.plots.style import COLOURS, GREY, MARKERS, Named, label_axis, panels, shortened


def _scatter(axes: Any, designs: Designs, rows: Any, x: str, y: str) -> list[tuple[str, Any]]:
    """One key gives the colour, and a second the marker. Returns the legend's entries."""
    families = [f for f in designs.families() if designs.frame[f[0]].nunique() <= len(MARKERS)]
    if not families:
        axes.scatter(rows[x], rows[y], s=12, color=COLOURS[0])
        return []
    entries = []
    colours, markers = dict.fromkeys(rows.index, COLOURS[0]), dict.fromkeys(rows.index, "o")
    for family, looks in zip(families, (colours, markers), strict=False):
        levels = designs.family_levels(family)
        for at, (value, text) in enumerate(levels.items()):
            shade = colormaps["viridis"](0.9 * at / max(len(levels) - 1, 1))
            colour = shade if designs.is_number(family[0]) else COLOURS[at]
            look = colour if looks is colours else MARKERS[at]
            looks.update(dict.fromkeys(rows.index[rows[family[0]] == value], look))
            sample = {"color": look} if looks is colours else {"color": GREY, "marker": look}
            entries.append((f"{family[0]} = {shortened(text)}", axes.scatter([], [], 14, **sample)))
    for marker in dict.fromkeys(markers.values()):
        own = rows.loc[[index for index in rows.index if markers[index] == marker]]
        shades = [colours[index] for index in own.index]
        axes.scatter(own[x], own[y], 14, color=shades, marker=marker)
    return entries


def pareto_figures(designs: Designs) -> Named:
    metrics = sorted(designs.signs, key=designs.signs.__getitem__)  # what is gained goes upward
    pairs = list(itertools.combinations(metrics, 2))
    if not pairs:
        return
    frame, allowed = designs.frame, designs.allowed()
    barred, worn = frame.drop(allowed.index), designs.worn()
    figure, all_axes = panels(len(pairs))
    of_bars = []
    for axes, (y, x) in zip(all_axes, pairs, strict=True):
        entries = _scatter(axes, designs, allowed, x, y)
        if f"{y}_std" in allowed and allowed[f"{y}_std"].dtype.kind in "if":
            spread = allowed[f"{y}_std"]
            bars = axes.errorbar(allowed[x], allowed[y], spread, fmt="none", ecolor=GREY, zorder=0)
            of_bars = [("± one standard deviation", bars)]
        if not barred.empty:
            crosses = axes.scatter(barred[x], barred[y], 10, GREY, marker="x", linewidths=0.7)
            entries.append(("breaks a constraint", crosses))
        if not worn.empty:
            frames = axes.scatter(worn[x], worn[y], 90, "none", marker="s", edgecolors=COLOURS[1])
            entries.append(("wears out within endurance.life", frames))
        signs = {x: designs.signs[x], y: designs.signs[y]}
        front = pareto_front(allowed[[x, y]].to_dict("records"), signs)
        (line,) = axes.plot(
            [row[x] for row in front],
            [row[y] for row in front],
            "o-",
            drawstyle="steps-post",
            color="black",
            linewidth=0.7,
            markersize=7.5,
            markerfacecolor="none",
            markeredgewidth=0.7,
        )
        entries.append(("Pareto front of the pair", line))
        label_axis(axes.xaxis, x, frame[x])
        label_axis(axes.yaxis, y, frame[y])
        axes.grid(True)
    labels, handles = zip(*entries, *of_bars, strict=True)
    columns = 2 if len(pairs) == 1 else 5
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    yield f"pareto{designs.suffix}", figure
