"""What all figures share: type, colours, axes with units, and saving."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure

from crosstile.errors import printable
from crosstile.files import replacing
from crosstile.quantities import unit_of

Named = Iterator[tuple[str, Any]]  # figures, each with its file's stem

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then Tol's muted ones.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#f0e442", "#000000"]
COLOURS += ["#332288", "#999933", "#882255", "#44aa99", "#888888"]
MARKERS = "osD^vP*X<>"
GREY = "#b5bac2"
STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
    "lines.markersize": 4,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # a name with two dollar signs is no formula
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "crosstile",
    "savefig.dpi": 200,
}
WITHOUT_DATES: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
TITLES = {
    "energy_j": "Energy",
    "latency_s": "Latency",
    "area_mm2": "Area",
    "accuracy": "Accuracy",
    "loss": "Loss",
    "samples_per_s": "Samples per second",
    "tops_per_w": "TOPS/W",
}


def panels(count: int, width: float = 2.5, height: float = 2.3) -> tuple[Any, list[Any]]:
    """In rows that fit a page, or four as two by two. The sizes are each panel's, in inches."""
    across = min(2 if count == 4 else count, max(int(9.6 / width), 1), 3)
    down = -(-count // across)
    figure = Figure(figsize=(max(width * across, 3.4), height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, number + 1) for number in range(count)]


def title_of(metric: str) -> str:
    return TITLES.get(metric, metric)


def shortened(text: str, most: int = 32) -> str:
    return printable(text if len(text) <= most else "…" + text[1 - most :])


def figure_text(metric: str, value: float) -> str:
    unit, rounded = unit_of(metric), float(f"{value:.3g}")
    if metric.startswith("accuracy"):
        return f"{100 * value:.3g}%"
    if unit == "mm²" or (not unit and abs(value) < 1e4):
        return f"{rounded:g} {unit}".strip()
    return ticker.EngFormatter(unit)(rounded)


def label_axis(axis: Any, metric: str, values: Iterable[float] = ()) -> None:
    """With the unit on each tick; logarithmic if the values span more than a factor of 6."""
    known = [value for value in values if value == value]
    if (
        known
        and not metric.startswith("accuracy")
        and min(known) > 0
        and max(known) > 6 * min(known)
    ):
        getattr(axis.axes, f"set_{axis.axis_name}scale")("log")
        axis.set_minor_formatter(ticker.NullFormatter())
        if max(known) < 100 * min(known):
            is_narrow = max(known) < 25 * min(known)
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if is_narrow else (1, 3)))
    else:
        most = 4 if axis.axis_name == "x" else 6
        axis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    unit = unit_of(metric)
    if metric.startswith("accuracy"):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    elif unit == "mm²" or (not unit and max(map(abs, known), default=0) < 1e4):
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    else:
        axis.set_major_formatter(ticker.EngFormatter(unit))
    axis.set_label_text(title_of(metric) + (", mm²" if unit == "mm²" else ""))


def add_legend(figure: Any, axes: Any, columns: int = 4) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside lower center", ncols=min(columns, len(labels)))


def save_all(figures: Named, folder: Path, formats: Sequence[str]) -> Iterator[Path]:
    """`figures` must be lazy, so that they are made under the style."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type,unused-ignore]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for stem, figure in figures:
            for ending in formats:
                file = folder / f"{re.sub(r'[^A-Za-z0-9_.-]+', '_', stem)[:200]}.{ending}"
                with replacing(file) as temporary:
                    metadata = WITHOUT_DATES.get(ending)
                    figure.savefig(temporary, format=ending, metadata=metadata, bbox_inches="tight")
                yield file
