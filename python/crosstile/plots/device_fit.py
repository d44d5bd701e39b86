"""A measured device curve, with the device that was fitted to it."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import ticker

from crosstile.plots.style import COLOURS, Named, add_legend, panels, shortened
from crosstile.reports import Report, check_shape

COLOUR_OF = {"up": COLOURS[0], "down": COLOURS[3]}
RAMP_SHAPE = {"direction": str, **{name: [float] for name in ("pulses", "measured", "fitted")}}


def _draw_ramps(axes: Any, ramps: list[dict[str, Any]], direction: str) -> None:
    for ramp in (ramp for ramp in ramps if ramp["direction"] == direction):
        dots = {"color": COLOUR_OF[direction], "markersize": 2.5, "alpha": 0.5, "mew": 0}
        axes.plot(ramp["pulses"], ramp["measured"], "o", **dots)
        axes.plot(ramp["pulses"], ramp["fitted"], color="black", linewidth=0.8, zorder=3)
    axes.set_xlabel(f"Pulses {direction}")
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:.4g}"))
    axes.grid(True)


def _draw_steps(axes: Any, config: dict[str, Any], prefix: str) -> None:
    for direction, colour in COLOUR_OF.items():
        steps = config[f"{prefix}dw_min"] * np.array(config[f"{prefix}piecewise_{direction}"])
        weights = np.linspace(config[f"{prefix}w_min"], config[f"{prefix}w_max"], len(steps))
        axes.plot(weights, steps, color=colour, label=f"pulses {direction}")
    axes.plot([], [], color="black", linewidth=0.8, label="the fitted device")
    axes.set(xlabel="Weight", ylabel="Step", ylim=(0, 1.05 * axes.get_ylim()[1]))
    axes.grid(True)


def fit_figures(report: Report, suffix: str) -> Named:
    for key, fit in report.get("device_fit", {}).items():
        if "ramps" not in fit:  # an older report has only the residual
            continue
        check_shape(fit["ramps"], [RAMP_SHAPE], Path("report.json"), f"device_fit.{key}.ramps")
        figure, (up, down, steps) = panels(3)
        down.sharey(up)
        _draw_ramps(up, fit["ramps"], "up")
        _draw_ramps(down, fit["ramps"], "down")
        up.set_ylabel("Conductance (file's unit)")
        _draw_steps(steps, report["config"], key.removesuffix("curve"))
        figure.suptitle(
            f"{shortened(', '.join(fit['files']), 50)}: residual {fit['residual']:.1%} and read "
            f"noise {fit['read_noise']:.1%} of the range, step noise {fit['step_noise']:.0%}",
            fontsize=8,
        )
        add_legend(figure, steps, 3)
        yield f"{key.removesuffix('.curve').split('.')[-1]}_fit{suffix}", figure
