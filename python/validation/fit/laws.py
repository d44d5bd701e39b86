"""The parts' laws in Python, where a fit can try many coefficients. The simulator must agree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from types import CodeType
from typing import Any

import numpy as np
import yaml
from crosstile.macros.design import LOAD, Design

from validation.fit.parts import PARTS, PRIORS
from validation.runs import ROOT

Coefficients = Mapping[str, float]


@cache
def _compiled(law: str) -> CodeType:
    return compile(law.replace("^", "**"), "<law>", "eval")


def _table(x: float, *pairs: float) -> float:
    """The library's `table`, between its ends."""
    return float(np.exp(np.interp(np.log(x), np.log(pairs[::2]), np.log(pairs[1::2]))))


def value_of(law: str, variables: Mapping[str, Any]) -> Any:
    """Only the project's own laws come here."""
    return eval(_compiled(law), {"sqrt": np.sqrt, "table": _table}, variables)


def coefficients_in(law: str) -> list[str]:
    return [name for name in _compiled(law).co_names if name in PRIORS]


def supply_of(design: Design) -> float:
    if design.macro.supply_v is not None:
        return design.macro.supply_v
    scalings = yaml.safe_load((ROOT / "configs/library/scaling.yaml").read_bytes())["scaling"]
    return value_of(scalings["logic"]["nominal_supply"]["law"], {"node": design.macro.node_nm})


def variables_of(design: Design, section: str) -> dict[str, float]:
    macro = design.macro
    return {
        "node": macro.node_nm,
        "supply": supply_of(design),
        "bits": design.adc_bits if section == "adc" else macro.input_bits,
        "input_bits": macro.input_bits,
        "devices": macro.weight_bits,
        "cells": design.rows if section == "adc" else design.columns,
        "rows": design.rows,
        "columns": design.columns,
        "pass_ns": macro.cycle_ns,
        "rate": 1e9 / macro.cycle_ns,
        **PARTS[section][design.parts[section]].assumed,
    }


def _counts(design: Design, quantity: str) -> dict[str, float]:
    """How often each part's figure counts in one invocation's energy, or in the bank's area."""
    macro = design.macro
    if quantity == "area":
        cells = design.rows * design.columns
        return {"adc": macro.adcs, "dac": design.rows, "cell": cells, "control": 1}
    return {
        "adc": macro.adcs,
        "dac": macro.dot_length,
        "cell": LOAD * macro.dot_length * macro.adcs,
        "wire": macro.dot_length * design.columns,
    }


class Totals:
    """Designs' energies in pJ, or areas in mm², as a function of the coefficients."""

    def __init__(self, designs: Sequence[Design], quantity: str) -> None:
        uses = defaultdict(list)
        for index, design in enumerate(designs):
            for section, count in _counts(design, quantity).items():
                if section in design.parts:
                    laws = PARTS[section][design.parts[section]].laws
                    law = laws.get(quantity) or laws["read_energy"]
                    point = variables_of(design, section)
                    uses[section, law].append({**point, "index": index, "count": count})
        self._uses = [
            (law, {name: np.array([point[name] for point in points]) for name in points[0]})
            for (_, law), points in uses.items()
        ]
        self._size = len(designs)
        self._unit = 1e-6 if quantity == "area" else 1e-3
        self.names = sorted({name for _, law in uses for name in coefficients_in(law)})

    def __call__(self, coefficients: Coefficients) -> Any:
        totals = np.zeros(self._size)
        for law, points in self._uses:
            totals[points["index"]] += points["count"] * value_of(law, {**points, **coefficients})
        return totals * self._unit
