"""The fit of one quantity, and its scores. Each paper counts once, however many rows it has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from crosstile.macros.design import Design
from scipy.optimize import least_squares

from validation.fit.converters import Converter
from validation.fit.laws import Totals
from validation.fit.parts import PRIORS

# Standard deviations of natural logarithms. A paper's error counts only linearly beyond OUTLIER.
PAPER_DEVIATION = 0.6
OUTLIER = 0.8
CONVERTER_DEVIATION = 0.4


@dataclass(frozen=True)
class Measurement:
    design: Design
    laboratory: str
    value: float


class Sample:
    """Measurements of one quantity. An error is the logarithm of measured over simulated."""

    def __init__(self, measurements: Sequence[Measurement], quantity: str) -> None:
        self.designs = [each.design for each in measurements]
        self.totals = Totals(self.designs, quantity)
        self.values = np.array([each.value for each in measurements])
        self.laboratories = np.array([each.laboratory for each in measurements])
        self.papers = np.array([design.macro.paper for design in self.designs])
        rows = Counter(self.papers)
        self.weights = np.array([1 / rows[paper] for paper in self.papers])

    def fit(self, converters: Sequence[Converter], left_out: str | None = None) -> dict[str, float]:
        names = self.totals.names
        start = np.log([PRIORS[name].value for name in names])
        deviations = np.array([PRIORS[name].deviation for name in names])
        kept = self.laboratories != left_out
        ties = [each for each in converters if each.laboratory != left_out]

        def residuals(logarithms: Any) -> Any:
            coefficients = dict(zip(names, np.exp(logarithms), strict=True))
            errors = np.log(self.values / self.totals(coefficients))[kept]
            softened = errors * np.sqrt(2 / (1 + np.hypot(1, errors / OUTLIER)))
            return np.r_[
                softened * np.sqrt(self.weights[kept]) / PAPER_DEVIATION,
                np.log([each.ratio(coefficients) for each in ties]) / CONVERTER_DEVIATION,
                (logarithms - start) / deviations,
            ]

        best = np.exp(least_squares(residuals, start).x)
        return {name: float(f"{value:.3g}") for name, value in zip(names, best, strict=True)}

    def held_out_errors(self, converters: Sequence[Converter]) -> Any:
        """Each row's error under a fit that saw nothing of its laboratory."""
        errors = np.zeros(len(self.values))
        for laboratory in set(self.laboratories):
            own = self.laboratories == laboratory
            errors[own] = np.log(self.values / self.totals(self.fit(converters, laboratory)))[own]
        return errors

    def errors_of_a_constant(self, amounts: Sequence[float]) -> Any:
        """If a value were its amount times the other laboratories' median rate."""
        rates = np.log(self.values / np.array(amounts))
        others = (self.laboratories != laboratory for laboratory in self.laboratories)
        return rates - [quantiles(rates[kept], self.weights[kept], 0.5) for kept in others]

    def scores(self, errors: Any) -> dict[str, float]:
        by_paper = [np.abs(errors[self.papers == paper]).mean() for paper in set(self.papers)]
        median, ninetieth = np.exp(np.percentile(by_paper, [50, 90]))
        low, high = np.exp(quantiles(errors, self.weights, [0.1, 0.9]))
        covered = []
        for error, laboratory in zip(errors, self.laboratories, strict=True):
            others = self.laboratories != laboratory
            ends = quantiles(errors[others], self.weights[others], [0.1, 0.9])
            covered.append(ends[0] <= error <= ends[1])
        figures = {
            "median": median,
            "ninetieth": ninetieth,
            "low": low,
            "high": high,
            "coverage": np.average(covered, weights=self.weights),
        }
        counts = {"papers": len(by_paper), "laboratories": len(set(self.laboratories))}
        return counts | {name: float(f"{value:.3g}") for name, value in figures.items()}


def quantiles(values: Any, weights: Any, levels: float | list[float]) -> Any:
    """The i-th of n papers stands at i / (n + 1): the chance that a new one falls below it."""
    order = np.argsort(values)
    ranks = np.cumsum(weights[order]) - weights[order] / 2 + 0.5
    return np.interp(levels, ranks / (weights.sum() + 1), values[order])
