"""What a search is after: objectives, constraints, and the Pareto front that follows from them."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from crosstile.errors import InputError
from crosstile.quantities import parse_quantity, unit_of

SHORT_NAMES = {"energy": "energy_j", "latency": "latency_s", "area": "area_mm2"}
COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
AnyRow = TypeVar("AnyRow", bound=Mapping[Any, Any])


def metric_name(spelling: str) -> str:
    name = spelling.strip().lower()
    return SHORT_NAMES.get(name, name)


def usual_sign(metric: str) -> int:
    """1 if less is better, and -1 if more is."""
    if metric.startswith("accuracy_std"):
        return 1
    return -1 if metric.startswith(("accuracy", "samples_per_s", "tops")) else 1


class Constraint(NamedTuple):
    metric: str
    comparison: str
    bound: float

    def holds(self, row: Mapping[Any, Any]) -> bool:
        return bool(COMPARISONS[self.comparison](row[self.metric], self.bound))

    def excess(self, row: Mapping[Any, Any]) -> float:
        """By what share of the bound it is missed; 0 if it holds."""
        share = abs(row[self.metric] - self.bound) / (abs(self.bound) or 1)
        return 0.0 if self.holds(row) else max(share, 1e-12)


def parse_constraint(text: str, origin: str) -> Constraint:
    """From "area_mm2 <= 100", "latency < 2 ms" or "accuracy >= 80%"."""
    match = re.fullmatch(r"\s*([\w.]+)\s*([<>]=?)(.+)", text.replace("≤", "<=").replace("≥", ">="))
    quantity = parse_quantity(match[3]) if match else None
    if match is None or quantity is None:
        raise InputError(f'{origin}: expected a constraint such as "latency <= 2 ms", got "{text}"')
    metric, (bound, unit) = metric_name(match[1]), quantity
    if unit == "m2":
        bound, unit = float(f"{bound * 1e6:.15g}"), "mm²"
    if unit and unit != unit_of(metric):
        expected = f"in {unit_of(metric)}" if unit_of(metric) else "without a unit"
        raise InputError(f'{origin}: {metric}: expected a number {expected}, got "{text}"')
    if metric.startswith("accuracy") and bound > 1:
        raise InputError(f'{origin}: accuracy runs from 0 to 1, or to 100%, got "{text}"')
    return Constraint(metric, match[2], bound)


class Goal(NamedTuple):
    objectives: dict[str, int]  # each with its sign; if empty, the search takes the usual ones
    constraints: list[Constraint]
    trials: int = 50
    seed: int = 0
    sampler: str = "tpe"


def signed_objectives(
    minimize: Sequence[str], maximize: Sequence[str], origin: str
) -> dict[str, int]:
    signs = {metric_name(name): 1 for name in minimize}
    signs |= {metric_name(name): -1 for name in maximize}
    if len(signs) < len(minimize) + len(maximize):
        raise InputError(f"{origin}: an objective is given twice")
    return signs


def pareto_front(rows: Sequence[AnyRow], objectives: Mapping[str, int]) -> list[AnyRow]:
    """The rows that no other beats in one objective without losing in another, best first."""
    import numpy as np

    costs = np.array([[sign * row[name] for name, sign in objectives.items()] for row in rows])
    front: list[int] = []
    # In this order, whatever beats a row comes before it.
    for index in sorted(range(len(rows)), key=lambda each: tuple(costs[each])):
        kept, own = costs[front], costs[index]
        if not ((kept <= own).all(axis=1) & (kept < own).any(axis=1)).any():
            front.append(index)
    return [rows[index] for index in front]
