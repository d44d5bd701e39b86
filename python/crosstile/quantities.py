"""Numbers with units, as far as ranges and constraints need them."""

import math
import re

NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
PREFIXES = {
    **{prefix: 1000.0**power for power, prefix in enumerate("afpnum", -6)},
    **{prefix: 1000.0**power for power, prefix in enumerate("kMGTP", 1)},
    **{prefix: 1024.0**power for power, prefix in enumerate(["Ki", "Mi", "Gi", "Ti"], 1)},
    "": 1.0,
    "K": 1e3,
}
BASE_UNITS = ["B/s", "Hz", "m2", "s", "J", "W", "V", "S", "B"]
OTHER_UNITS = {
    "%": (0.01, ""),
    "min": (60.0, "s"),
    "h": (3600.0, "s"),
    "d": (86400.0, "s"),
    "y": (365.25 * 86400, "s"),
}


def parse_quantity(text: str) -> tuple[float, str] | None:
    """The value in SI base units, and that unit: "" for a bare number."""
    match = re.fullmatch(rf"\s*+({NUMBER})\s*+(\S*+)\s*", text)
    if match is None or not math.isfinite(number := float(match[1])):
        return None
    unit = re.sub("[\u00b5\u03bc]", "u", match[2]).replace("²", "2").replace("^2", "2")
    if not unit:
        return number, ""
    if unit in OTHER_UNITS:
        return number * OTHER_UNITS[unit][0], OTHER_UNITS[unit][1]
    for base in BASE_UNITS:
        if unit.endswith(base) and (prefix := unit.removesuffix(base)) in PREFIXES:
            return float(f"{number * PREFIXES[prefix] ** (2 if base == 'm2' else 1):.15g}"), base
    return None


def unit_of(metric: str) -> str:
    """The unit that a report field's name implies, such as "J" for "energy_by_component_j.adc"."""
    for part in reversed(metric.split(".")):
        if part == "bytes_per_s":
            return "B/s"
        for ending, unit in {"_s": "s", "_j": "J", "_w": "W", "_mm2": "mm²", "_bytes": "B"}.items():
            if part.endswith(ending) and "_per_" not in part:
                return unit
    return ""
