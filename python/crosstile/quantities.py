"""Numbers with units. Only the simulator knows what a unit means."""

import math
import re
from functools import cache

from crosstile.errors import SimulationError
from crosstile.program import Simulator

NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"


@cache
def _meaning_of(unit: str) -> tuple[float, str] | None:
    if unit == "%":  # of a score; no key takes it
        return 0.01, ""
    outcome = Simulator().run([f"--quantity=1 {unit}"])
    if outcome.reason.startswith("--quantity: "):
        return None
    if outcome.status != 0:
        raise SimulationError(f"simulate --quantity: {outcome.reason}")
    factor, _, base = outcome.output.decode().strip().partition(" ")
    return float(factor), base


def parse_quantity(text: str) -> tuple[float, str] | None:
    """The value in SI base units, and that unit: "" for a bare number."""
    match = re.fullmatch(rf"\s*+({NUMBER})\s*+([\w%/^.]{{0,24}}+)\s*", text)
    if match is None or not math.isfinite(number := float(match[1])):
        return None
    if not match[2]:
        return number, ""
    if (meaning := _meaning_of(match[2])) is None:
        return None
    return float(f"{number * meaning[0]:.15g}"), meaning[1]


def unit_of(metric: str) -> str:
    """The unit that a report field's name implies, such as "J" for "energy_by_component_j.adc"."""
    for part in reversed(metric.split(".")):
        if part == "bytes_per_s":
            return "B/s"
        for ending, unit in {"_s": "s", "_j": "J", "_w": "W", "_mm2": "mm²", "_bytes": "B"}.items():
            if part.endswith(ending) and "_per_" not in part:
                return unit
    return ""
