"""configs/library/fitted.yaml."""

from collections.abc import Sequence
from typing import Any

import yaml
from crosstile.macros.design import Design

from validation.fit.laws import Coefficients, coefficients_in, variables_of
from validation.fit.parts import DIGITAL_TILE, LOGIC, PARTS, UNITS, Part

HEADER = """\
# `scripts/validate --fit` writes this file; docs/macros.md explains the fit. The measurements are
# those of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022; MIT licence).
"""
DATA = "macros of the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022)"
VALIDATIONS = {
    "fitted": "The analog parts of the fit, on laboratories that were left out of it.",
    "fitted_digital": "The digital macros' parts, on laboratories that were left out of their fit.",
    "unfitted": "Measured with `sar`, `voltage`, `gated` and `sram`, `reram` or `pcm`, and assumed "
    "for the other parts that were not fitted.",
}


def _fitted_ranges(section: str, users: Sequence[Design]) -> dict[str, list[float]]:
    points = [variables_of(design, section) for design in users]
    names = ["node", "supply", *(["bits"] if section in ("adc", "dac") else [])]
    return {name: [end(point[name] for point in points) for end in (min, max)] for name in names}


def _entry(part: Part, coefficients: Coefficients) -> dict[str, Any]:
    entry: dict[str, Any] = {"based_on": part.based_on} if part.based_on else {}
    if names := [name for law in part.laws.values() for name in coefficients_in(law)]:
        entry["let"] = {name: coefficients[name] for name in names}
    for name, law in part.laws.items():
        entry[name] = {"law": law, "unit": UNITS[name]}
    if part.assumed:
        volts, microsiemens = part.assumed["read_voltage"], part.assumed["conductance_us"]
        entry["read_voltage"] = {"value": f"{volts} V", "source": "assumption"}
        entry["conductance"] = {"value": f"{microsiemens} uS", "source": "assumption"}
    return entry


def _digital_tile(coefficients: Coefficients, digital: Sequence[Design]) -> dict[str, Any]:
    """The laws of `adder_tree` and `digital_sram`, for each weight of a `digital_imc` tile."""
    ranges = _fitted_ranges("adc", digital)
    ranges["weight_bits"] = ranges.pop("bits")
    return {
        "about": "A macro of `digital_sram` bits with an `adder_tree` on each column.",
        "source": f"our fit to {DATA}",
        "validation": "fitted_digital",
        "node": "28 nm",
        "fitted": ranges,
        **_entry(DIGITAL_TILE, coefficients),
        "write_energy": {
            "law": f"50 * weight_bits * {LOGIC}",
            "unit": "fJ",
            "spread": 3,
            "source": "assumption: 50 fF of bit line for each bit",
        },
        "weight_leakage": {
            "law": f"2 * ({DIGITAL_TILE.laws['weight_area']})",
            "unit": "nW",
            "spread": 10,
            "source": "assumption: 2 mW for each mm², as for the default chip's analog tiles",
        },
    }


def library_text(
    coefficients: Coefficients, scores: dict[str, Any], designs: Sequence[Design]
) -> str:
    """A part's fitted range is that of all analog macros, or of all digital ones."""
    digital = [design for design in designs if design.macro.kind == "DIMC"]
    analog = [design for design in designs if design.macro.kind != "DIMC"]
    library: dict[str, Any] = {"version": 1, "validation": {}}
    for name, about in VALIDATIONS.items():
        library["validation"][name] = {"about": about, "source": f"our errors on {DATA}"} | {
            f"{quantity}_{end}": scores[name][quantity][end]
            for quantity in ("energy", "area")
            for end in ("low", "high")
        }
    for section, parts in PARTS.items():
        for name, part in parts.items():
            is_digital = digital[0].parts.get(section) == name
            library.setdefault(section, {})[name] = {
                "about": part.about,
                "source": f"our fit to {DATA}",
                "validation": "fitted_digital" if is_digital else "fitted",
                "node": "28 nm",
                "fitted": _fitted_ranges(section, digital if is_digital else analog),
                **_entry(part, coefficients),
            }
    library["digital_imc"] = {"adder_tree": _digital_tile(coefficients, digital)}
    text = yaml.safe_dump(
        library, sort_keys=False, default_flow_style=None, width=1000, allow_unicode=True
    )
    return HEADER + text
